// Orders of the right rows: by position, by a column, or by several computed values.
#pragma once

#include "arrow/column.hpp"
#include "expr/keep.hpp"
#include "keys/comparison.hpp"

namespace condjoin {

// A column as unsigned keys in the order of its values.
struct ValueKeys {
  ValueKeys(const Column& column, bool missing_first);
  ValueKeys(const ValuesPtr& values, size_t rows, bool missing_first);

  Buffer<uint64_t> keys;
  uint64_t largest = 0;  // above every value; the key of a missing one unless those come first
  size_t missing = 0;
};

struct OrderedValues {
  ValuesPtr values;
  bool descending;
};

// A priority on right rows: of a left row's matches, the one with the lowest rank is kept.
struct Ranking {
  // `rule` is first, last, smallest or largest. Rows where `column` is missing rank last; first and last need
  // no column.
  Ranking(Keep::Rule rule, const Column* column, size_t rows);
  // By each of `by` in turn, with missing values last, and then by position as `keep` prefers it.
  Ranking(std::span<const OrderedValues> by, const Keep& keep, size_t rows);

  // Whether the rows are equal in all values. Only for a `keep` with ties.
  bool ties(Row a, Row b) const { return last_equal[ranks[a]] == last_equal[ranks[b]]; }

  // Turns ranks into rows. A rank of `limit` or more gives kNoRow.
  Buffer<Row> rows_of(Buffer<uint32_t> found, size_t limit) const;

  Buffer<Row> order;            // the row of each rank
  Buffer<uint32_t> ranks;       // the rank of each row
  size_t present;               // the ranks below this have a value, in a ranking by one column
  Buffer<uint32_t> last_equal;  // for each rank, the last that ties with it

 private:
  void number_rows();
};

// 1 for each null or NaN, and 0 for the rest.
Buffer<uint8_t> missing_flags(const Column& column);

bool may_have_missing(const Column& column);

}  // namespace condjoin
