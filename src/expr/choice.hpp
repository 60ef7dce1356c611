// Functions whose value in each row is one of their arguments'. The arguments are unified first.
#pragma once

#include "expr/values.hpp"

namespace condjoin::ops {

// The first value that is not missing.
Values coalesce(std::vector<Values> operands);

// `otherwise` where the condition is false or missing.
Values choose(const Values& condition, Values if_true, Values otherwise);

enum class Missing { skipped, spreads };

// The least value for `lt`, and the greatest for `gt`.
Values extreme(std::vector<Values> operands, Op better, Missing missing);

}  // namespace condjoin::ops
