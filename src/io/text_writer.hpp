// Tables as delimited text and as JSON lines.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

struct TextBlock {
  Buffer<char> bytes;
  size_t size = 0;
  std::string_view text() const { return {bytes.data(), size}; }
};

// Quotes a cell only where it must be: the empty string is quoted, and a null (no data pointer) is nothing.
void append_delimited(std::string_view cell, char delimiter, std::string& out);

TextBlock delimited_header(std::span<const std::string> names, char delimiter);

// The rows, in order, formatted in parallel.
std::vector<TextBlock> delimited_rows(const Table& table, char delimiter);

// One object a row. The text of a column that `is_json` marks is written as it is.
std::vector<TextBlock> json_rows(const Table& table, const std::vector<bool>& is_json);

}  // namespace condjoin
