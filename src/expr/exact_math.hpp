// Arithmetic on exact values, which never wraps or rounds. It checks no types: arithmetic.hpp does.
#pragma once

#include <cmath>

#include "expr/values.hpp"

namespace condjoin::ops {

struct Term {
  Rational coefficient;  // not 0
  Values values;
};

// The sum of the terms. Opposite infinities have no sum.
Values linear(std::vector<Term> terms, Family family);

// The same values as ticks of `unit`, without a constant. `unit` divides their grain.
Values in_unit(const Values& values, const Rational& unit);

// Puts all in the largest unit that they can share, and returns it.
Rational to_common_unit(std::span<Values> operands);

Values exact_product(const Values& a, const Values& b, Family family);
Values exact_absolute(const Values& values);

enum class Rounding { down, up, nearest };

// To a whole number.
inline double round_double(double x, Rounding rounding) {
  if (rounding == Rounding::down) return std::floor(x);
  return rounding == Rounding::up ? std::ceil(x) : std::round(x);
}

// Exact or real values as whole multiples of `step`. A tie goes away from 0.
Values rounded_to(const Values& values, const Rational& step, Rounding rounding);

}  // namespace condjoin::ops
