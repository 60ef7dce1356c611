// The stage between probe and sink: tests each pair that an index finds against the rest of the conditions.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// `plan` has a ResidualPlan, and `candidates` is the prober of its inner plan. The positions stay those of
// `candidates`. Under any goal but `all`, a left row gets one of its matches, and its other candidates are
// skipped.
std::shared_ptr<const Prober> open_residual(const JoinPlan& plan, std::shared_ptr<const Prober> candidates);

// The left rows for a block, if each visits `pairs_per_row` pairs: from 1 to `inner`'s own number.
size_t block_rows_for(const Prober& inner, double pairs_per_row);

}  // namespace condjoin
