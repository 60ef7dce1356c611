// Runs a UnionPlan: the pairs, the picks or the counts of an `or`, from those of its branches.
#pragma once

#include "exec/picks.hpp"

namespace condjoin {

// Each pair once, in order of right row. `branches` are the probers of the plan's branches. It finds all
// matches under any goal.
std::shared_ptr<const Prober> open_union(const JoinPlan& plan,
                                         std::vector<std::shared_ptr<const Prober>> branches);

// The best of the branches' picks, so no pair is listed. The plan's need wants one match.
Picks pick_from_union(const JoinPlan& plan, const Context& context);

// The matches of each left row by inclusion and exclusion: |A or B| = |A| + |B| - |A and B|. Nothing if the
// plan is no union, or if listing its pairs is cheaper.
std::optional<Buffer<uint32_t>> count_union(const JoinPlan& plan, const Context& context);

}  // namespace condjoin
