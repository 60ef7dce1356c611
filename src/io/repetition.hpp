#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The names of the columns that are worth a dictionary in a file, judging by the few rows of `sample`.
std::vector<std::string> repeating_columns(const Table& sample);

}  // namespace condjoin
