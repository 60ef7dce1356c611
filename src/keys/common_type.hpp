// Finds one type for the two sides of a `by` column, where a result takes its values from both.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The rows of `left` and then those of `right`, two comparable columns, in a type that changes no value.
// If `by_types_alone`, the type does not depend on the rows, and a value that it cannot hold is an error.
Column stack_losslessly(const Column& left, const Column& right, bool by_types_alone);

}  // namespace condjoin
