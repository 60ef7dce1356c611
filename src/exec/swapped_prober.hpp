// Runs a SwappedPlan, in which the right rows probe an index of the left ones. All its pairs are listed and
// then regrouped by left row, so its time and memory grow with their number.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// Null if there are more pairs than the plan allows.
std::shared_ptr<const Prober> open_swapped(const SwappedPlan& plan, size_t left_rows, const Context& context);

}  // namespace condjoin
