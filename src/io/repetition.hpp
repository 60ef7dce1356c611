// Chooses the columns that a Parquet file encodes with a dictionary. Trying one on a column of mostly
// distinct values costs more than writing the column.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The names of the columns that are worth a dictionary in a file, judging by the few rows of `sample`.
std::vector<std::string> repeating_columns(const Table& sample);

}  // namespace condjoin
