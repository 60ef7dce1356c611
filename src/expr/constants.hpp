// The leaves of a bound tree that have the same value in every row.
#pragma once

#include "expr/values.hpp"

namespace condjoin::ops {

Values exact_constant(Rational value, Family family = Family::number);
Values real_constant(double value, int precision = kDoublePrecision);
Values boolean_constant(bool value);
// Null or an infinity, which have no type yet.
Values untyped_constant(State state);

Values literal(const Literal& literal);

// The first row's value as a constant of the same type.
Values first_value(const Values& values);

// A text constant read as a date, a time of day or a duration. Throws `types-incomparable` if it is not one.
// A date is local or zoned as it is written, whichever of the two `family` is.
Values read_as_time(const Values& text, Family family);

}  // namespace condjoin::ops
