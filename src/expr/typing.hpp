// The rules on which values go together, and how constants and nulls take the type of what they meet.
// Each function throws `types-incomparable` if its values do not fit.
#pragma once

#include "expr/values.hpp"

namespace condjoin {

// "a duration"
const char* family_name(Family family);
// What to do about two families that do not go together.
const char* family_advice(Family a, Family b);

// A time of day, or a date or a time with or without a zone.
bool is_moment(Family family);

namespace ops {

// Nulls and infinities as values of `family`, and a text constant as a time if `family` is one of times.
// Anything else is returned as it is.
Values adapted(const Values& values, Family family);

// `values` as text, as numbers, as booleans or as dates and times. `user` names what needs them.
Values require_text(const Values& values, std::string_view user);
Values require_number(const Values& values, std::string_view user);
Values require_boolean(const Values& values, std::string_view user);
Values require_date(const Values& values, std::string_view user);

// Prepares two operands for a comparison. An exact one stays exact against a float, unless it is a fraction.
void make_comparable(Values& a, Values& b);

// Gives all operands one family and one domain.
void unify(std::span<Values> operands);

// If any operand is a float, makes all floats: a constant in the widest type, and other values in float64.
void unify_domains(std::span<Values> operands);

}  // namespace ops
}  // namespace condjoin
