// Finds the pairs of a whole left table, and refuses a result that cannot fit before its pairs fill the
// memory.
#pragma once

#include "exec/match_finder.hpp"
#include "exec/size_limit.hpp"

namespace condjoin {

// Throws `result-too-large`.
Found find_within(const SizeLimit& limit, MatchFinder& finder, PlanRunner& runner,
                  const JoinRequest& request);

}  // namespace condjoin
