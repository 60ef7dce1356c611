// The arithmetic of the language. Each function checks its operands' families, and then works exactly unless
// a float takes part. It throws `types-incomparable` if they do not fit.
#pragma once

#include "expr/exact_math.hpp"

namespace condjoin::ops {

// Numbers add up, and so do durations.
// A moment takes durations and months, and two moments differ by a duration.
Values add(Values a, Values b, bool subtract = false);
Values negative(const Values& values);
// Numbers, or a number and a duration. A float times a duration is rounded to a nanosecond.
Values multiply(Values a, Values b);
// Two numbers or two durations give a float64. A duration over a number is a duration.
Values divide(const Values& a, const Values& b);
Values absolute(const Values& values);

// To `digits` after the point, which may be negative. A tie goes away from 0.
Values round_number(const Values& values, Rounding rounding, int digits = 0);

// Throws unless a finished sum is a plain value or one moment.
void check_moments(const Values& sum);

}  // namespace condjoin::ops
