// Moves the left rows into the order of the index, for aggregates.
//
// Neighbouring left rows then have neighbouring matches, which stay in the cache. Where those are runs,
// searches become merges and folds become moving windows. That repays moving the rows and putting the results
// back.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

bool should_order_left(const JoinPlan& plan, const Context& context);

struct OrderedLeft {
  // For the moved rows, with the same index.
  JoinPlan plan;
  // Where each left row went.
  Buffer<Row> places;
};

// For a plan of which should_order_left holds. The moved table has the columns that the plan still needs, and
// those named.
OrderedLeft order_left(JoinPlan plan, std::span<const std::string> names);

}  // namespace condjoin
