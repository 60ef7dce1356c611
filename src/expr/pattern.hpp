// Searches text for RE2 patterns.
#pragma once

#include <string>

#include "expr/cell_test.hpp"

namespace condjoin {

// Throws `regex-bad-pattern` unless the pattern is valid RE2.
void check_pattern_syntax(const std::string& pattern);

// These take a checked pattern.
bool matches_empty_text(const std::string& pattern);

// Clears the bit of each text of a block in which the pattern is not found.
// Texts whose bit is clear already are skipped.
void keep_matching(const std::string& pattern, std::span<const std::string_view> texts, uint64_t* mask);

// The same as a test of the cells of a text column.
CellTestPtr make_pattern_test(const std::string& pattern);

}  // namespace condjoin
