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
  // In a worksheet's text the empty string is an error cell. That is not blank, and repeating it is an error.
  explicit FillDown(bool empty_strings_are_errors) : empty_strings_are_errors_(empty_strings_are_errors) {}

  Column fill(const Column& cells);

 private:
  // Row i takes the cell of row sources[i].
  static void refuse_to_repeat_errors(const Column& cells, std::span<const Row> sources);

  bool empty_strings_are_errors_;
  std::optional<Column> above_;  // the last row so far
};

}  // namespace condjoin
