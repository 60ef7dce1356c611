// Aggregates of values that have been computed for some pairs, where each left row's are one stretch. The
// values are treated as a small right table with an index of its own, so every function works on them as it
// is.
#pragma once

#include "aggregate/functions.hpp"

namespace condjoin {

// One value for each stretch, of which there are at most kBlockRows. Stretch i is the rows from starts[i] up
// to starts[i + 1]. `arguments` are the function's values and then its constants, or none for count(*).
Column aggregate_stretches(const AggregateFunction& function, const CallSite& site,
                           std::vector<Column> arguments, std::span<const uint32_t> starts);

}  // namespace condjoin
