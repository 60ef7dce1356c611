#pragma once

#include "expr/condition.hpp"
#include "keys/values.hpp"

namespace condjoin {

struct Constant {
  Family family;
  Fallback value;
};

// A literal's value. A string is a date or a time where `context` is a family of those.
Constant evaluate(const Literal& literal, Family context);

}  // namespace condjoin
