// Finding the delimiter and the header from the start of a text file.
#pragma once

#include "io/delimited_reader.hpp"

namespace condjoin {

struct LayoutHints {
  std::optional<char> delimiter;
  char usual_delimiter = ',';  // for this file's extension
  bool has_header = false;
  std::optional<size_t> skip;      // the rows above the header
  std::vector<std::string> names;  // columns that the caller will ask for
};

// Without a header nothing is guessed, only a byte-order mark is skipped, and the result has no names.
TextLayout find_layout(const ReadBytes& read, const LayoutHints& hints, std::string_view file);

// What is left of a column's name when case and surrounding spaces are ignored.
std::string loose_name(std::string_view name);

// The position of `name`, or failing that of the only name that is loosely the same.
std::optional<size_t> find_loosely(std::span<const std::string> names, std::string_view name);

}  // namespace condjoin
