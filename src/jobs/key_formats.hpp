// Fits the formats of text columns that are compared with each other, so that equal cells give equal keys.
// Each column's spelling is settled before this, from its own file; here only its type is chosen.
#pragma once

#include <span>

#include "io/cell_format.hpp"
#include "jobs/column_uses.hpp"

namespace condjoin {

// A column that a join or a `where` reads.
struct Key {
  Side side;
  Column column;  // without rows
  Use use;
  std::optional<CellType> asked;
  ColumnProfile profile;             // of text, if it was needed
  std::optional<CellFormat> format;  // of text that is parsed
  bool drops_missing_words = false;  // of text that is not: NA and its kin become null
  bool keeps_own_words = false;  // it is tested against a string, so the source's `missing` does not apply
};

// What the quoted constants beside a group's columns are.
struct Constants {
  bool has_word = false;  // one that is nothing else, which keeps the columns text
  bool has_date = false;
  bool has_far_date = false;
  bool has_time_of_day = false;
  bool has_address = false;
  bool has_ipv6 = false;

  // If `are_ordered`, a date in any spelling counts, so that dates are never ordered as words.
  Constants(std::span<const std::string> strings, bool are_ordered);
};

// - Plain fractions become exact decimals, unless the group has a float, whose type they then take.
// - Clocks are times of day, or durations if that is what they meet.
// - Addresses take 256 bits only if there is an IPv6 one.
// - Exact types have no infinity, so `inf` is stored as one value for the whole group, beyond all its cells.
void fit_formats(std::span<Key> group, const Company& company, const Constants& constants);

}  // namespace condjoin
