// Chooses how to run a join, in this order:
// 1. A `keep` may get a search of its own: see plan/pick_planner.hpp. If not, `nearest` becomes two searches,
//    and a first or last match may be tried at one end of the right table.
// 2. A small left side against a large right one is swapped, if that pays.
// 3. Otherwise the right side is indexed: see plan/index_planner.hpp.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// Throws every error about the columns and types of the conditions.
JoinPlan plan_join(JoinInputs inputs, const Need& need, const Context& context);

// The same without step 1.
JoinPlan plan_whole_right(JoinInputs inputs, const Need& need, const Context& context);

// Also for a plan that was made without an estimate.
double estimate_pairs(const JoinPlan& plan);

}  // namespace condjoin
