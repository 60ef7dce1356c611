// Plans a `keep` that asks for more than the one best match by position or by a right value:
// 1. If the matches are a run in order of rank, or of the value of `nearest`, the picks are read off it.
// 2. If a sample shows few matches, they are all visited.
// 3. If the ranking is by right values or by a distance, a tree is searched best first.
// 4. Otherwise all matches are visited, however many there are.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// Nothing if the strategies for one match serve the need better. With `has_many_matches`, step 2 is left out.
std::optional<JoinPlan> plan_picks(const JoinInputs& inputs, const Need& need, const Context& context,
                                   bool has_many_matches = false);

// The rows that the plan's `keep` keeps, without ties and unmatched rows.
double estimate_kept(const JoinPlan& plan);

}  // namespace condjoin
