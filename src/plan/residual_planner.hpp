// Plans the conditions that the keys cannot answer alone.
//
// An `or` whose parts can all be indexed becomes a join for each part. For example,
//   l.day = r.day and (r.shop is null or r.shop = l.shop)
// is the union of `l.day = r.day and r.shop is null` and `l.day = r.day and r.shop = l.shop`. Several such
// conditions multiply, up to a limit. Whatever is left is the residual, which is tested on each pair that the
// index finds.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// A swapped or an indexed plan, which tests no residual.
JoinPlan plan_keys_alone(JoinInputs inputs, const Need& need, const Context& context);

// For a plan that is part of another.
inline JoinPlanPtr share(JoinPlan plan) { return std::make_shared<JoinPlan>(std::move(plan)); }

// A UnionPlan or a ResidualPlan, or nothing if the keys answer every condition.
std::optional<JoinPlan> plan_beyond_keys(const JoinInputs& inputs, const Need& need, const Context& context);

}  // namespace condjoin
