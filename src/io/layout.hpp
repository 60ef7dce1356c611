// Finds where the table lies in a text file: its delimiter, its header, and how many columns it has.
#pragma once

#include "io/delimited_reader.hpp"

namespace condjoin {

// Opens the file at its start, as often as it is called.
using OpenText = std::function<ReadBytes()>;

// What the user or the file's name says.
struct LayoutHints {
  std::optional<char> delimiter;
  char usual_delimiter = ',';  // for this file's extension
  Quoting quoting = Quoting::usual;
  bool has_header = false;
  std::optional<size_t> skip;  // the rows above the header
  // In a file of one column, a blank line is a null, since that is how one is written.
  bool blank_may_be_null = true;
};

// Under a header it reads the start of the file, and all of it only where the start leaves the columns open:
// for R's row names, and for a last column without a name. Without a header nothing is guessed, and the
// result has no names.
TextLayout find_layout(const OpenText& open, const LayoutHints& hints, const FileLabel& file);

// The counts of all the lines below the layout's start. Takes a pass over the file.
LineCounts measure_rows(const OpenText& open, TextLayout layout, const FileLabel& file);

// The number of rows above the first that has `name` as a cell, if one near the top has.
std::optional<size_t> rows_above_name(const ReadBytes& read, Dialect dialect, std::string_view name);

// What is left of a column's name when case and surrounding spaces are ignored.
std::string loose_name(std::string_view name);

// The position of `name`, or failing that of the only name that is loosely the same.
std::optional<size_t> find_loosely(std::span<const std::string> names, std::string_view name);

}  // namespace condjoin
