// Builds each search that picks straight from an index, or finds it in the prepared right side.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// Each function gives nothing if the conditions or the ranking do not suit its search.
class PickSearches {
 public:
  // The arguments must outlive this object. Throws every error about the conditions' columns and types.
  PickSearches(const JoinInputs& inputs, const Keep& keep);

  bool has_residual() const { return !conditions_.residual.empty(); }

  std::optional<PickPlan> in_runs();
  std::optional<PickPlan> in_tree();
  // What it builds depends on the conditions and the right table alone, so that a seed's sample does too.
  std::optional<PickPlan> at_random();

  // Binds the conditions' keys, and holds them for any plan that is made meanwhile.
  const IndexedPlan& keys();

 private:
  std::optional<PickPlan> at_run_ends();
  std::optional<PickPlan> around_neighbours();
  std::optional<size_t> dimension_ranked_first();
  ArrangementPtr arrange_by_rank(bool best_last);
  std::shared_ptr<const RightIndex> run_index(const IndexedPlan& keys, ArrangementPtr rows,
                                              std::string order) const;
  PickPlan plan_of(PickPlan::Way way, std::unique_ptr<PickSearch> search) const;

  const JoinInputs& inputs_;
  const Keep& keep_;
  SplitConditions conditions_;
  std::optional<IndexedPlan> keys_;
};

}  // namespace condjoin
