// Doubles as integers in the same order: neighbouring doubles differ by 1, and both zeros are 0.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/exact_number.hpp"

namespace condjoin {

inline constexpr int64_t kInfinityOrdinal = 0x7FF0'0000'0000'0000;

// Beyond ±kInfinityOrdinal for a NaN.
inline int64_t ordinal_of(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  // The bits of the magnitude are in order already. `sign` is 0 or -1, and (x ^ -1) + 1 is -x.
  const int64_t sign = bits >> 63;
  return ((bits & INT64_MAX) ^ sign) - sign;
}

inline double float_of(int64_t ordinal) {
  return std::bit_cast<double>(ordinal < 0 ? -ordinal | INT64_MIN : ordinal);
}

// The ordinal of the last double that passes a test which passes up to some point and fails after it, or one
// below that of -inf. It is an exponential search from `guess` that turns into bisection, so it costs the
// logarithm of the distance. Throughout, `low` passes and `high` fails.
template <class Test>
int64_t last_passing(int64_t guess, const Test& passes) {
  const auto holds = [&](int64_t at) {
    return at < -kInfinityOrdinal || (at <= kInfinityOrdinal && passes(float_of(at)));
  };
  const auto distance = [](int64_t from, int64_t to) {
    return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
  };
  int64_t low = -kInfinityOrdinal - 1, high = kInfinityOrdinal + 1;
  const bool upwards = holds(guess);
  (upwards ? low : high) = guess;
  for (uint64_t step = 1; distance(low, high) > 1; step = std::min(2 * step, uint64_t{1} << 62)) {
    const auto jump = static_cast<int64_t>(std::min(step, distance(low, high) / 2));
    const int64_t probe = upwards ? low + jump : high - jump;
    (holds(probe) ? low : high) = probe;
  }
  return low;
}

struct NearestDouble {
  double value;
  int excess;  // the sign of this double minus the exact value
};

// Of top / bottom, where `bottom` is positive.
template <class Int>
NearestDouble nearest_double(const Int& top, const Int& bottom) {
  constexpr int64_t kExact = int64_t{1} << 53;
  const auto sign = [](const auto& a, const auto& b) { return (a > b) - (a < b); };
  if (bottom == 1 && top >= INT64_MIN && top <= INT64_MAX) {
    const auto whole = static_cast<int64_t>(top);
    const auto nearest = static_cast<double>(whole);
    return {nearest, nearest >= 0x1p63 ? 1 : sign(static_cast<int64_t>(nearest), whole)};
  }
  if (top > -kExact && top < kExact && bottom < kExact) {
    const auto a = static_cast<double>(static_cast<int64_t>(top));
    const auto b = static_cast<double>(static_cast<int64_t>(bottom));
    // Both are exact, so the quotient is rounded once, and fma gives the sign of its error.
    return {a / b, sign(std::fma(a / b, b, -a), 0.0)};
  }
  const Rational exact{BigInt(top), BigInt(bottom)};
  const auto nearest = static_cast<double>(exact);
  return {nearest, std::isinf(nearest) ? sign(nearest, 0.0) : sign(Rational(nearest), exact)};
}

}  // namespace condjoin
