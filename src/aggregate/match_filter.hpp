// `filter (where ...)` on the left side, or on both: it drops some of a search's matches before another fold
// gets them.
//
// A filter such as `r.t > l.t - 7d` asks for a range of one right operand. Where that operand is in order
// along each run, as it is when the index was sorted by it, two searches narrow the run, and no match is
// looked at. That order is checked for each block, and never assumed. Any other filter is tested on each
// match.
#pragma once

#include "aggregate/cache.hpp"
#include "aggregate/fold.hpp"
#include "expr/pair_values.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

class RunNarrowing;

// What a plan promises about the matches of each left row.
struct RunShape {
  bool is_one_a_row = false;
  // The signatures of the right operands that are in order along a run.
  std::vector<std::string> sorted_by;
};

// Whether the filter leaves one run a row, without testing each match.
bool filter_keeps_runs(const Expr& filter, const Table& left, const Table& right, const RunShape& runs);

class MatchFilter final : public Fold {
 public:
  // `next` gets the matches that pass. It and the cache must outlive this object.
  MatchFilter(Expr filter, Table left, Table right, AggregateCache& cache, Fold& next);
  ~MatchFilter() override;

  void use_index(std::shared_ptr<const RowOrder> order) override;
  void add(const MatchBlock& block) override;

  // A sweep does not list matches, so it cannot be filtered.
  void use_sweep() override;
  void add_round(const Round&) override { use_sweep(); }
  void add_listed(std::span<const Piece>, const Row*) override { use_sweep(); }

 private:
  struct Worker;

  void test_each(const MatchBlock& block, const Values& test);

  Expr filter_;
  Table left_, right_;
  AggregateCache& cache_;
  Fold& next_;
  std::shared_ptr<const RowOrder> order_;

  // The filter's parts: those of the left side alone, the ranges, and the rest.
  std::optional<RowMask> left_passes_;
  std::unique_ptr<RunNarrowing> narrowing_;
  std::optional<Expr> rest_;
  // For blocks that were narrowed, and for those that could not be. Each is bound when it is first needed.
  Once<PairValues> rest_test_, whole_test_;
  std::vector<Worker> workers_;
};

}  // namespace condjoin
