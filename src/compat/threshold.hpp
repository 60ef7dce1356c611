// An entry's lt, le, gt and ge. Unlike in an expression, a cell of any type is read as a number.
#pragma once

#include <atomic>

#include "expr/values.hpp"

namespace condjoin {

// `cells op number`, where parse_number reads `number`. A cell that is no number passes, and sets
// `met_non_number`: whether that is an error depends on the other entries.
Values compare_as_numbers(const Values& cells, Op op, const std::string& number,
                          std::atomic<bool>& met_non_number);

}  // namespace condjoin
