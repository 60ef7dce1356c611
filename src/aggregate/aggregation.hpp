// Some aggregates of one left table's matches:
//
// 1. The constructor checks columns and types, and reads no value.
// 2. The caller finds the matches, and feeds them to `folds()` (see fold.hpp).
// 3. `finish` gives the table.
//
// All calls share that one search. Those without a filter on the left side share one BlockFold, and so do
// those that have the same such filter.
#pragma once

#include <list>

#include "aggregate/aggregate.hpp"
#include "aggregate/match_filter.hpp"
#include "aggregate/pick.hpp"

namespace condjoin {

class Aggregation {
 public:
  // The left rows of the result.
  enum class Rows { all, matched };

  // The keys have each aggregate's `columns`, and the right payload its `carried_columns`. The aggregates and
  // the cache must outlive this object.
  Aggregation(std::span<const Aggregate> aggregates, Table left_keys, Table right_keys, Table right_payload,
              AggregateCache& cache, Rows rows = Rows::all);

  // For the planner: about how many folds will read right values, and whether they can take a sweep.
  size_t value_folds() const;
  bool can_sweep() const;
  // Lines for `explain`, about calls that may cost by the pairs. `runs` describes the plan.
  std::vector<std::string> describe(const RunShape& runs) const;

  std::span<Fold* const> folds();

  // The left columns, and then one for each aggregate. Call it once.
  Table finish(const Table& left_payload);
  // The same if the left rows were moved: row i of the payload was aggregated as row places[i].
  Table finish(const Table& left_payload, Buffer<Row> places);

  // What a cluster saves and merges, when a left row's matches are spread over processes.
  struct States {
    std::vector<AnyTotals*> totals;  // the same in every process
    std::vector<Pick> picks;
    Totals<Tally>* matches;
  };
  // Keeps the unfinished states of all rows, for aggregates that `can_merge`. Call it before `folds`.
  States keep_states();

 private:
  struct Filtered {
    Filtered(const Expr& filter, Aggregation& whole, AggregateCache& cache);
    Expr filter;
    BlockFold fold;
    MatchFilter matches;
  };

  void check(const Aggregate& aggregate) const;
  void start(bool is_part);
  AggregateCache& cache_for(const Aggregate& aggregate);
  BlockFold& fold_for(const Aggregate& aggregate, const AggregateCall& call);
  std::unique_ptr<Result> start_on_right(const Aggregate& aggregate, const AggregateCall& call,
                                         BlockFold& fold, bool is_part);

  std::span<const Aggregate> aggregates_;
  Table left_keys_, right_keys_, right_payload_;
  AggregateCache& cache_;
  Rows rows_;

  BlockFold fold_;
  std::list<Filtered> filtered_;
  std::vector<Fold*> folds_;
  // For each call of each aggregate.
  std::vector<std::unique_ptr<Result>> results_;
  std::vector<Pick> picks_;
  Buffer<uint8_t> is_matched_;  // under Rows::matched
  // What calls have built, until all have started.
  std::vector<std::shared_ptr<const Prepared>> held_;
};

}  // namespace condjoin
