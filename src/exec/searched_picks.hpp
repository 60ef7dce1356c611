// Runs a PickPlan: the best few matches of each left row, or those of a join that uses each right row once.
#pragma once

#include "exec/found.hpp"
#include "index/taken_rows.hpp"

namespace condjoin {

struct PickRun {
  // Null if right rows may be used again. Otherwise the picks are added to it.
  TakenRows* taken = nullptr;
  // The position of the left table in a stream.
  size_t first_left_row = 0;
  // Is told the number of picks so far, and throws to stop. May be empty.
  std::function<void(uint64_t)> watch;
};

// The plan's method is a PickPlan. The result is Picks if its `keep` keeps at most one match.
Found search_picks(const JoinPlan& plan, const PickRun& run, const Context& context);

}  // namespace condjoin
