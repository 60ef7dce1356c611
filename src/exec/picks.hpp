// At most one match for each left row, which is the commonest result: a look-up, an as-of join, a `keep`. It
// needs no stored pairs, only a right row for each left row.
#pragma once

#include "exec/plan_runner.hpp"

namespace condjoin {

// The right row of each left row, or kNoRow.
using Picks = Buffer<Row>;

// Gets the picks of the left rows from `first_row` on, and returns false to stop the search.
using UsePicks = std::function<bool(size_t first_row, std::span<const Row> picks)>;

enum class PickOutcome { complete, stopped, several_matches };

// Calls `use` for each block of left rows, in parallel, and stores nothing. With Goal::all, a pick is the
// row's only match, and the search ends at a row that has several.
PickOutcome for_each_picked_block(const Prober& prober, Goal goal, const UsePicks& use);

// The same, stored. Nothing if a row has several matches.
std::optional<Picks> store_picks(const Prober& prober, Goal goal);

// Whether a search for single matches under Goal::all is likely to succeed, and cheap if it does not.
bool expects_single_matches(const JoinPlan& plan);

// The match that the plan's need asks for, which is any or best. Its method is not a PickPlan.
Picks pick_matches(PlanRunner& runner);

}  // namespace condjoin
