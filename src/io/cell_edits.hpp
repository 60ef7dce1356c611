// What a source's `missing` and `fill_down` do to a column. Both work on columns of any type, by gathering.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "arrow/column.hpp"

namespace condjoin {

// The column with a null for each cell that is one of `words`, apart from spaces around it. A word that is a
// number stands for all its spellings, so -999 covers -999.0. A typed cell counts by its text form.
Column without_words(const Column& column, std::span<const std::string> words);

// Whether a cell of a text column, other than a null, means missing: NA and its kin.
bool has_missing_words(const Column& text);
// The text column with a null for each of those.
Column without_missing_words(const Column& text);

// Fills each blank cell of a column from the nearest one above that is not blank, across batches.
class FillDown {
 public:
  // If `keeps_empty_strings`, only nulls are blank.
  explicit FillDown(bool keeps_empty_strings) : keeps_empty_strings_(keeps_empty_strings) {}

  Column fill(const Column& cells);

 private:
  bool keeps_empty_strings_;
  std::optional<Column> above_;  // the last row so far
};

}  // namespace condjoin
