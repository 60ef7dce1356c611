// Some aggregates of one left table's matches:
//
// 1. The constructor checks columns and types, and reads no value.
// 2. The caller finds the matches, and feeds them to `folds()` (see fold.hpp).
// 3. `finish` gives the table.
#pragma once

#include "aggregate/aggregate.hpp"
#include "aggregate/pick.hpp"
#include "aggregate/result.hpp"

namespace condjoin {

class Aggregation {
 public:
  // The left rows of the result.
  enum class Rows { all, matched };

  // The keys have each aggregate's `columns`, and the right payload its `carried_columns`. The aggregates and
  // the cache must outlive this object.
  Aggregation(std::span<const Aggregate> aggregates, const Table& left_keys, Table right_keys,
              Table right_payload, AggregateCache& cache, Rows rows = Rows::all);

  // For the planner: about how many folds will read right values, and whether they can take a sweep.
  size_t value_folds() const;
  bool can_sweep() const { return true; }
  // Lines for `explain`.
  std::vector<std::string> describe() const { return {}; }

  std::span<Fold* const> folds();

  // The left columns, and then one for each aggregate. Call it once.
  Table finish(const Table& left_payload);

  // What a cluster saves and merges, when a left row's matches are spread over processes.
  struct States {
    std::vector<AnyTotals*> totals;  // the same in every process
    std::vector<Pick> picks;
    Totals<Tally>* matches;
  };
  // Keeps the unfinished states of all rows. Call it before `folds`.
  States keep_states();

 private:
  void start(bool is_part);

  std::span<const Aggregate> aggregates_;
  size_t left_rows_;
  Table right_keys_, right_payload_;
  AggregateCache& cache_;
  Rows rows_;
  BlockFold fold_;
  Fold* started_ = nullptr;
  std::vector<std::unique_ptr<Result>> results_;
  std::vector<Pick> picks_;
  Buffer<uint8_t> is_matched_;  // under Rows::matched
};

}  // namespace condjoin
