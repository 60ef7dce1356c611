// Finds the columns whose values can serve as keys where they lie.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The column's memory, if it is one array of 64-bit values, with no null, that never fall when they are read
// as signed integers. Otherwise null. One parallel pass, which stops at the first fall.
const int64_t* ascending_words(const Column& column);

}  // namespace condjoin
