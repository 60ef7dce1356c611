// The best match of each left row, by position or by a right column. It serves `keep`, and the aggregates
// whose result is one of the column's own values.
#pragma once

#include "aggregate/block_fold.hpp"
#include "aggregate/row_sorting.hpp"
#include "expr/keep.hpp"

namespace condjoin {

struct Pick {
  // Whether a match whose value is missing can be picked when there is no other.
  enum class Missing { skipped, ranked_last };

  AnyTotals* totals = nullptr;
  // Writes the picked right row, or kNoRow, for each row of a block that has been folded.
  std::function<void(const MatchBlock&, Row* picked)> write_rows;
};

// `rule` is first, last, smallest or largest. The first two need no column.
Pick add_pick(BlockFold& fold, AggregateCache& cache, Keep::Rule rule, const Column* column,
              size_t right_rows, Pick::Missing missing);

// The match with the lowest rank.
Pick add_pick(BlockFold& fold, AggregateCache& cache, const std::shared_ptr<const Ranking>& ranking);

// The first or the last match in an order, of those that have a value.
Pick add_pick_in_order(BlockFold& fold, AggregateCache& cache, const Column& values,
                       std::span<const SortColumn> order, bool is_last);

}  // namespace condjoin
