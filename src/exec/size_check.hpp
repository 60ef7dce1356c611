// Finds the pairs of a whole left table, and refuses a result that cannot fit before they fill the memory.
#pragma once

#include "exec/match_finder.hpp"
#include "exec/size_limit.hpp"

namespace condjoin {

// finder.find(runner), under `limit`. Throws `result-too-large`, with the exact size if counting is quick.
Found find_within(const SizeLimit& limit, MatchFinder& finder, PlanRunner& runner,
                  const JoinRequest& request);

}  // namespace condjoin
