// Which of a file's first rows is its header. It is the first, unless what is above a later row reads as a
// title or a preamble. Only the file decides, never the columns that a job asks for, so every job reads a
// file in the same way.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace condjoin {

// A record from the start of a file that is not blank.
struct SampledRecord {
  std::vector<std::string> cells;
  size_t filled = 0;  // cells that are not blank
  size_t used = 0;    // up to the last of those
  size_t number = 0;  // among all records, blank ones too
  size_t start = 0;   // in bytes
  size_t end = 0;

  // Whether it could be a row of the table under `header`.
  bool fits_under(const SampledRecord& header) const { return used <= header.cells.size(); }
};

// The position in `records`. If the delimiter is not the one that the file's name suggests, and so may be
// part of the cells of a single column, a title must be more evident. Quadratic at worst, in a small sample.
size_t find_header(std::span<const SampledRecord> records, bool is_usual_delimiter);

}  // namespace condjoin
