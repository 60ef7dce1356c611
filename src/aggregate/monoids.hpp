// A monoid folds Values into a State; kNeutral is the value of a missing cell. Only exact ones can take a
// State back out, so a row's result depends on its own matches alone. A State is one number or a Two, whose
// halves are stored apart so that eight can be combined at once.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"

namespace condjoin {

enum class MonoidKind { tally, exact_sum, float_sum, exact_product, float_product, lowest_rank };

template <class T>
struct Two {
  T first, second;
};

struct Tally {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr MonoidKind kKind = MonoidKind::tally;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a + b; }
  static State without(State a, State b) { return a - b; }
};

// The high and the low 32 bits are summed apart, so 2^31 values cannot overflow either.
struct ExactSum {
  using Value = int64_t;
  using State = Two<int64_t>;
  static constexpr MonoidKind kKind = MonoidKind::exact_sum;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return {value >> 32, value & UINT32_MAX}; }
  static State combine(State a, State b) { return {a.first + b.first, a.second + b.second}; }
  static State without(State a, State b) { return {a.first - b.first, a.second - b.second}; }
  static Int128 result(State state) { return Int128{state.first} * (int64_t{1} << 32) + state.second; }
};

// The rounded sum, and the sum of what each rounding lost.
struct FloatSum {
  using Value = double;
  using State = Two<double>;
  static constexpr MonoidKind kKind = MonoidKind::float_sum;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return {value, -0.0}; }
  static State combine(State a, State b) {
    const double sum = a.first + b.first, from_b = sum - a.first;
    return {sum, a.second + (b.second + ((a.first - (sum - from_b)) + (b.first - from_b)))};
  }
  static double result(State state) {
    return std::isfinite(state.first) ? state.first + state.second : state.first;
  }
};

// Exact up to 64 bits and a sign. Past that it only remembers that it is too large, until a zero comes.
struct ExactProduct {
  using Value = Int128;
  using State = Int128;
  static constexpr MonoidKind kKind = MonoidKind::exact_product;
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
  static constexpr MonoidKind kKind = MonoidKind::float_product;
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

struct LowestRank {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr MonoidKind kKind = MonoidKind::lowest_rank;
  static constexpr Value kNeutral = UINT32_MAX;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a < b ? a : b; }
};

}  // namespace condjoin
