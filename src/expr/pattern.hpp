#pragma once

#include <string>

#include "expr/cell_test.hpp"

namespace condjoin {

// Throws `regex-bad-pattern` unless the pattern is valid RE2, and does not match the empty string.
void check_pattern(const std::string& pattern);

// Keeps the cells in whose text form a checked pattern is found.
CellTestPtr make_pattern_test(const std::string& pattern);

}  // namespace condjoin
