// The two folds that joins need for themselves. Feed `folds()` (see fold.hpp), and then call `finish` once.
#pragma once

#include "aggregate/pick.hpp"

namespace condjoin {

// The number of matches of each left row.
class MatchCounts {
 public:
  explicit MatchCounts(size_t left_rows);

  std::span<Fold* const> folds() const { return {&as_fold_, 1}; }
  Buffer<uint32_t> finish();

 private:
  BlockFold fold_;
  Fold* as_fold_ = &fold_;
  Buffer<uint32_t> counts_;
};

// The best match of each left row, or kNoRow. A match whose value is missing ranks last.
class BestMatches {
 public:
  // `rule` is first, last, smallest or largest. The first two need no column.
  BestMatches(AggregateCache& cache, Keep::Rule rule, const Column* column, size_t right_rows,
              size_t left_rows);
  BestMatches(AggregateCache& cache, const std::shared_ptr<const Ranking>& ranking, size_t left_rows);

  std::span<Fold* const> folds() const { return {&as_fold_, 1}; }
  Buffer<Row> finish();

 private:
  void write(Pick pick);

  BlockFold fold_;
  Fold* as_fold_ = &fold_;
  Buffer<Row> rows_;
};

}  // namespace condjoin
