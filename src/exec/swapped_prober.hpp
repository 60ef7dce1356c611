// Runs the inner join of a swapped plan, and offers its pairs by left row.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// Null if there are more pairs than the plan allows.
std::shared_ptr<const Prober> open_swapped(const SwappedPlan& plan, size_t left_rows, const Context& context);

}  // namespace condjoin
