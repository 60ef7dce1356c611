// Writes tables as delimited text and as JSON lines. It is written here, and not left to a library, because
// it sets the speed of every command that writes CSV.
#pragma once

#include <functional>

#include "arrow/column.hpp"

namespace condjoin {

struct TextBlock {
  Buffer<char> bytes;
  size_t size = 0;
  std::string_view text() const { return {bytes.data(), size}; }
};

TextBlock text_block(std::string_view text);

// A null is nothing at all in each. Where there are quotes, the empty string is "".
enum class TextStyle {
  csv,           // quotes a cell with a comma, a quote or a line break, as RFC 4180 does
  tsv,           // quotes a cell with a tab or a line break, or that starts with a quote
  unquoted_tsv,  // BED, GTF and VCF, which cannot hold a tab or a line break
};

// A null has no data pointer.
void append_csv_cell(std::string_view cell, std::string& out);

TextBlock delimited_header(std::span<const std::string> names, TextStyle style);

// The rows, in order, formatted in parallel.
std::vector<TextBlock> delimited_rows(const Table& table, TextStyle style);

// One object a row. to_json(position, column) gives the JSON of each cell in a slice of a column.
std::vector<TextBlock> json_rows(const Table& table,
                                 const std::function<Column(size_t, const Column&)>& to_json);

}  // namespace condjoin
