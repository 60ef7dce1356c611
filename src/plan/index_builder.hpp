// Builds what an access path needs, or finds it in the prepared right side.
#pragma once

#include "plan/join_plan.hpp"
#include "plan/rankings.hpp"

namespace condjoin {

// By a dimension's key, or else by row.
ArrangementPtr arrangement_for(const JoinInputs& inputs, const IndexedPlan& method,
                               std::optional<size_t> dimension, bool descending = false);

// In the rest, the plan's method is an IndexedPlan, and the path is not a sweep.
bool is_built(const JoinPlan& plan, const AccessPath& path);
std::shared_ptr<const RightIndex> index_for(const JoinPlan& plan, const AccessPath& path);
// For the chosen path. The prober throws OverBudget once it has tested more rows than `budget` has.
std::unique_ptr<Prober> open_indexed(const JoinPlan& plan, std::shared_ptr<TestBudget> budget = nullptr);

// Whether the matches of each left row are one run of the path's index, so that no row is tested.
bool finds_runs(const AccessPath& path, std::span<const Dimension> dimensions);
inline bool finds_runs(const IndexedPlan& method) {
  return finds_runs(method.path(), method.boxes->dimensions());
}

}  // namespace condjoin
