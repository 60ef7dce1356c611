// Numbers without rounding. Rows go through these only where 128 bits are not enough.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include "base/bits.hpp"
#include "base/floor_division.hpp"

namespace condjoin {

using BigInt =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
using Rational =
    boost::multiprecision::number<boost::multiprecision::cpp_rational_backend, boost::multiprecision::et_off>;

// The bits that the absolute value takes.
inline size_t magnitude_bits(const BigInt& value) { return value == 0 ? 0 : msb(abs(value)) + 1; }

// The low 128 bits in two's complement.
inline Int128 wrap(const BigInt& value) {
  const auto magnitude = static_cast<UInt128>(abs(value) & BigInt(~UInt128{0}));
  return static_cast<Int128>(value < 0 ? -magnitude : magnitude);
}
inline Int128 wrap(Int128 value) { return value; }
inline Int128 wrap(int64_t value) { return value; }

inline BigInt floor_of(const Rational& value, bool& inexact) {
  return floor_divide<BigInt>(numerator(value), denominator(value), inexact);
}

// Bits 128 to 255 in two's complement.
inline Int128 high_half(Int128 value) { return value < 0 ? -1 : 0; }
inline Int128 high_half(const BigInt& value) {
  bool inexact = false;
  return wrap(floor_divide<BigInt>(value, BigInt(1) << 128, inexact));
}

inline Rational power_of_ten(int exponent) {
  const BigInt power = pow(BigInt(10), std::abs(exponent));
  return exponent < 0 ? Rational(BigInt(1), power) : Rational(power);
}

// The largest number of which both are whole multiples.
inline Rational common_unit(const Rational& a, const Rational& b) {
  return {gcd(numerator(a), numerator(b)), lcm(denominator(a), denominator(b))};
}

// x -> (x * factor + shift) / divisor, with a positive divisor.
struct Affine {
  BigInt factor, shift, divisor;

  Affine(const Rational& slope, const Rational& offset)
      : divisor(lcm(denominator(slope), denominator(offset))) {
    factor = numerator(slope) * (divisor / denominator(slope));
    shift = numerator(offset) * (divisor / denominator(offset));
    fits_ = std::max({magnitude_bits(factor), magnitude_bits(shift), magnitude_bits(divisor)}) < 127;
    factor_ = wrap(factor);
    shift_ = wrap(shift);
    divisor_ = wrap(divisor);
  }

  // Returns use(x * factor + shift, divisor), in 128 bits if they are enough.
  template <class Int, class Use>
  auto apply(const Int& x, const Use& use) const {
    if constexpr (!std::is_same_v<Int, BigInt>) {
      Int128 scaled = x;
      if (fits_ && (factor_ == 1 || !__builtin_mul_overflow(Int128{x}, factor_, &scaled)) &&
          !__builtin_add_overflow(scaled, shift_, &scaled)) {
        return use(scaled, divisor_);
      }
    }
    return use(BigInt(x) * factor + shift, divisor);
  }

 private:
  // Whether 128 bits hold the three numbers, and their copies in that width.
  bool fits_;
  Int128 factor_, shift_, divisor_;
};

}  // namespace condjoin
