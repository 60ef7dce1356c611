// The states of aggregates, and how two states become one.
//
// A monoid lifts a right row's Value to a State, and combines States in any order. kNeutral is the Value of a
// missing cell. Only exact monoids have `without`, which takes a State back out, so a left row's result never
// depends on a value outside its matches. A State is one number or a few of one type, which a tree stores
// apart so that eight States can be combined at once.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "base/bits.hpp"
#include "base/error.hpp"

namespace condjoin {

template <class T>
struct Two {
  T first, second;
};

template <class T>
struct Four {
  T first, second, third, fourth;
};

// Counts values, each of which is 0 or 1.
struct Tally {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a + b; }
  static State without(State a, State b) { return a - b; }
  // The parts of a cluster may have too many values together, which throws `limit-exceeded`.
  static State merge(State a, State b) {
    if (b > UINT32_MAX - a) {
      fail(ErrorKind::overflow, "limit-exceeded",
           "An aggregate counts over {} values for one left row. Split the right table.",
           with_commas(UINT32_MAX));
    }
    return a + b;
  }
};

// For values that are so small, or so few, that any sum of them fits. Prefix sums may wrap around on the way.
struct SmallSum {
  using Value = int64_t;
  using State = uint64_t;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return static_cast<State>(value); }
  static State combine(State a, State b) { return a + b; }
  static State without(State a, State b) { return a - b; }
  static int64_t result(State state) { return static_cast<int64_t>(state); }
};

// The high and the low 32 bits are summed apart, so 2^31 values cannot overflow either.
struct ExactSum {
  using Value = int64_t;
  using State = Two<int64_t>;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return {value >> 32, value & UINT32_MAX}; }
  static State combine(State a, State b) { return {a.first + b.first, a.second + b.second}; }
  static State without(State a, State b) { return {a.first - b.first, a.second - b.second}; }
  // The parts of a cluster may have over 2^31 values together, so there the low half is carried as it grows.
  static State merge(State a, State b) {
    return combine({a.first + (a.second >> 32), a.second & UINT32_MAX}, b);
  }
  static Int128 result(State state) { return Int128{state.first} * (int64_t{1} << 32) + state.second; }
};

// A compensated sum: the rounded sum, and the sum of what each rounding lost, which Knuth's TwoSum gives
// exactly.
struct FloatSum {
  using Value = double;
  using State = Two<double>;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return {value, -0.0}; }
  // T is a double, or a vector of them.
  template <class T>
  static Two<T> combine(Two<T> a, Two<T> b) {
    const T sum = a.first + b.first, from_b = sum - a.first;
    return {sum, a.second + (b.second + ((a.first - (sum - from_b)) + (b.first - from_b)))};
  }
  static double result(State state) { return state.first + (std::isfinite(state.first) ? state.second : 0); }
};

// Exact up to 64 bits and a sign. Past that it only remembers that it is too large, until a zero comes.
struct ExactProduct {
  using Value = Int128;
  using State = Int128;
  static constexpr Value kNeutral = 1;
  static constexpr Int128 kTooLarge = Int128{1} << 64;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) {
    return __builtin_mul_overflow(a, b, &a) || a > kTooLarge || a < -kTooLarge ? kTooLarge : a;
  }
};

// A fraction and a power of 2^256, so that no order of multiplying overflows on the way.
struct FloatProduct {
  using Value = double;
  using State = Two<double>;
  static constexpr Value kNeutral = 1;
  static State lift(Value value) { return rescaled(rescaled(rescaled(rescaled({value, 0})))); }
  static State combine(State a, State b) { return rescaled({a.first * b.first, a.second + b.second}); }
  static double result(State state) {
    return std::ldexp(state.first, 256 * static_cast<int>(std::clamp(state.second, -16.0, 16.0)));
  }

 private:
  static State rescaled(State state) {
    const double size = std::abs(state.first);
    const double factor = size > 0x1p256 ? 0x1p-256 : size < 0x1p-256 ? 0x1p256 : 1;
    return {state.first * factor, state.second + (factor < 1) - (factor > 1)};
  }
};

// For a variance: the count, one of the values as an anchor, and the sums of the distances from it and of
// their squares. These are the "shifted data" of Chan, Golub and LeVeque (1983). Plain sums of squares cancel
// to nothing for values like 1e9 + noise, but distances from a value of the window are no larger than its
// range.
struct Moments {
  using Value = double;
  using State = Four<double>;
  static constexpr Value kNeutral = std::numeric_limits<double>::quiet_NaN();
  static State lift(Value value) {
    return {std::isnan(value) ? 0.0 : 1.0, std::isnan(value) ? 0.0 : value, 0, 0};
  }
  // The distances of b move to the anchor of a, if that has one.
  static State combine(State a, State b) {
    const double anchor = a.first > 0 ? a.second : b.second;
    const double shift = b.second - anchor, shifted = b.third + b.first * shift;
    return {a.first + b.first, anchor, a.third + shifted,
            a.fourth + (b.fourth + shift * (b.third + shifted))};
  }
  // The sample's. NaN for fewer than two values, or if one is infinite. Infinite if the squares overflow.
  static double variance(State state) {
    const auto [count, anchor, distances, squares] = state;
    const double spread = (count * squares - distances * distances) / (count * (count - 1));
    const bool overflowed = !std::isfinite(spread) && count > 1 && std::isfinite(distances);
    return overflowed ? HUGE_VAL : spread < 0 ? 0 : spread;
  }
};

// The best of the right rows, by their places in a Ranking.
struct LowestRank {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr bool kIdempotent = true;
  static constexpr Value kNeutral = UINT32_MAX;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a < b ? a : b; }
};

// The least or the greatest double or int64. Whether there was any value must be counted apart.
template <class T, bool kGreatest>
struct Extreme {
  using Value = T;
  using State = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kLowest = Limits::has_infinity ? -kHighest : Limits::min();
  static constexpr bool kIdempotent = true;
  static constexpr Value kNeutral = kGreatest ? kLowest : kHighest;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return (kGreatest ? a > b : a < b) ? a : b; }
};

// The best of the right rows, with no ranking: the least key, and among those the least tie-breaker.
struct LeastPair {
  using Value = Two<int64_t>;
  using State = Two<int64_t>;
  static constexpr bool kIdempotent = true;
  static constexpr Value kNeutral = {INT64_MAX, INT64_MAX};
  static State lift(Value value) { return value; }
  static State combine(State a, State b) {
    const bool is_a = (a.first < b.first) | ((a.first == b.first) & (a.second < b.second));
    return {is_a ? a.first : b.first, is_a ? a.second : b.second};
  }
};

// The folding kernels are compiled for each of these.
using Monoids = std::tuple<Tally, SmallSum, ExactSum, FloatSum, ExactProduct, FloatProduct, Moments,
                           LowestRank, Extreme<double, false>, Extreme<double, true>, Extreme<int64_t, false>,
                           Extreme<int64_t, true>, LeastPair>;

template <class Monoid>
typename Monoid::State empty_state() {
  return Monoid::lift(Monoid::kNeutral);
}

template <class Monoid>
concept Invertible = requires(typename Monoid::State state) {
  Monoid::without(state, state);
};

// Combining a State with itself changes nothing.
template <class Monoid>
concept Idempotent = Monoid::kIdempotent;

}  // namespace condjoin
