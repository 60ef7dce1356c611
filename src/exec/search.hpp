#pragma once

#include "aggregate/fold.hpp"
#include "exec/matches.hpp"
#include "exec/prepared_right.hpp"
#include "index/prober.hpp"
#include "plan/planner.hpp"

namespace condjoin {

// The columns of one side's table that the conditions read.
Table compared_columns(const Conditions& conditions, Side side, Table table);

// One left table against a prepared right one: plans for each question, builds what the plan needs, and runs
// it.
class Search {
 public:
  // Throws the errors about columns and types.
  Search(PreparedRight& prepared, Table left, Table right);

  size_t left_rows() const { return left_.rows; }
  const Table& right() const { return right_; }
  PreparedRight& prepared() const { return prepared_; }

  // Plans without building an index.
  const Plan& plan(const Need& need);
  Need need_of(const Keep& keep);
  // The plan in words, a line a fact.
  std::vector<std::string> describe(const Need& need);

  double estimated_pairs(const Need& need);

  // Null if the plan is a sweep, which `pairs` and `compact` never get.
  std::shared_ptr<const Prober> prober(const Need& need);
  // `value_folds` of them read right values.
  void fold(std::span<Fold* const> folds, size_t value_folds);
  Buffer<uint32_t> counts();
  // The columns that the conditions read, at these left rows.
  Table left_at(std::span<const Row> rows) const;
  // The match that `keep`, which is not `all`, keeps for each left row, or kNoRow.
  Buffer<Row> pick(const Keep& keep);

  std::shared_ptr<const Ranking> ranking(Keep::Rule rule, const std::optional<std::string>& column);

 private:
  void bind_keys();
  const Ranking* ranking(const Need& need);
  std::vector<Plan> sampled_plans(const Need& need);
  std::string index_key(const Plan& plan, const Need& need) const;
  bool try_swapping(const Need& need);
  std::shared_ptr<const Prober> swapped_prober();
  std::shared_ptr<const Index> index(const Plan& plan, const Need& need);
  void run_folds(const Prober* prober, std::span<Fold* const> folds);
  Buffer<Row> pick_nearest(const Keep& keep);
  std::optional<Buffer<Row>> pick_near_end(const Keep& keep);
  Buffer<Row> pick_by_plan(const Keep& keep);
  // Lets go of the keys, so that the memory is free for the result.
  void release();

  PreparedRight& prepared_;
  Table left_, right_;
  std::vector<Comparison> comparisons_;
  std::string signature_;
  std::shared_ptr<const RightKeys> keys_;
  std::shared_ptr<const LeftBoxes> boxes_;
  std::shared_ptr<const Ranking> ranking_;
  std::optional<Boxes> sample_;
  // The plans for the need last asked about, best first.
  std::vector<Plan> plans_;
  std::string planned_for_;
  std::unique_ptr<PreparedRight> swapped_prepared_;
  std::unique_ptr<Search> swapped_;
  bool may_swap_ = true;
};

}  // namespace condjoin
