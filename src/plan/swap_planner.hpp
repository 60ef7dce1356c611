// Decides whether to index the left side and probe it with the right rows. That pays when the right is much
// larger and in no useful order, while the pairs, which are held, stay few.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// A SwappedPlan, or nothing if swapping does not pay. To find out, it may index the left side.
std::optional<JoinPlan> plan_swapped(const JoinInputs& inputs, const Need& need, const Context& context);

}  // namespace condjoin
