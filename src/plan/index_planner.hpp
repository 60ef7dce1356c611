// Chooses the access path for a join whose right side is indexed. Facts come before estimates:
// 1. A join that costs less than a sample would is a scan.
// 2. If the right rows ascend in every dimension, as they stand or once sorted, they are merged.
// 3. Otherwise a sample prices every path. One whose work a sample cannot foresee is built and tried on it.
// While the plan runs, a budget of tests guards against rows that the sample missed.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

JoinPlan plan_indexed(JoinInputs inputs, const Need& need, const Context& context);

// The keys and boxes of some comparisons, with no path yet.
IndexedPlan bind_comparisons(const JoinInputs& inputs, std::vector<Comparison> comparisons);

// Whether every dimension is a range whose keys seem to ascend as the rows stand.
bool seems_mergeable(const RightKeys& right, std::span<const Dimension> dimensions);

// How many rows the chosen path may test before one with a better worst case would have been cheaper.
// Nothing if there is no such path.
std::optional<double> test_budget(const IndexedPlan& plan);
// Makes that path the chosen one.
void fall_back(IndexedPlan& plan);

// The mean over a sample of the left rows.
double sample_matches_per_row(const JoinInputs& inputs);

}  // namespace condjoin
