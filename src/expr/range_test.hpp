// A column against a constant is the commonest test, so it runs on the cells as they are stored.
#pragma once

#include "expr/cell_test.hpp"
#include "expr/values.hpp"

namespace condjoin {

// The test for `values op constant`, which are in one domain, or null if they need the general comparison.
CellTestPtr make_range_test(const Values& values, Op op, const Values& constant);

// Keeps every cell of `type` but NaN.
CellTestPtr make_presence_test(const Type& type);

}  // namespace condjoin
