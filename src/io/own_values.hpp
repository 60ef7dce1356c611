// Arrow columns share memory freely: a filtered column may still hold the labels, strings and list items of
// the rows that were dropped. A Parquet or Arrow writer would put those in the file, so the functions
// here copy out only the values that the rows of a column have.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// For an Arrow file, which copies buffers as they are and has only one dictionary for a column. Dictionaries
// are decoded at every depth, views become plain strings, and the slot of a null is zero.
Column own_values_for_arrow(const Column& column);

// For a Parquet file, which encodes only the values, but copies whole dictionaries. They keep just the labels
// in use. A column that is an ordered dictionary keeps all, since only the writer sees all of its batches.
Column own_values_for_parquet(const Column& column);

}  // namespace condjoin
