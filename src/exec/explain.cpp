#include "exec/explain.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/machine.hpp"
#include "base/trace.hpp"
#include "exec/list_join.hpp"
#include "plan/describe.hpp"
#include "plan/index_builder.hpp"
#include "plan/left_order.hpp"
#include "plan/pick_planner.hpp"
#include "plan/planner.hpp"

namespace condjoin {
namespace {

using Lines = std::vector<std::string>;

RunShape run_shape(const JoinPlan& plan) {
  const auto* indexed = std::get_if<IndexedPlan>(&plan.method);
  if (!indexed) return {};
  RunShape shape{finds_runs(*indexed)};
  for (const Dimension& dimension : indexed->boxes->dimensions())
    shape.sorted_by.push_back(dimension.signature);
  return shape;
}

Lines describe_plan(const JoinOperator& join, const Table& left) {
  const JoinPlan plan = join.plan(left);
  Lines lines =
      as_list_join(join, left)
          ? Lines{"strategy: list", "the right keys are a list, in which each left key is looked up"}
          : describe(plan);
  if (!join.request().aggregates.empty()) {
    if (should_order_left(plan, join.context())) {
      for (std::string& line : lines) line.insert(0, "  ");
      lines.insert(lines.begin(),
                   {"strategy: ordered", "the left rows are put in the order of the index, and probe it:"});
    }
    append(lines, join.start_aggregation(left, Aggregation::Rows::all)->describe(run_shape(plan)));
  }
  const double pairs = estimate_pairs(plan);
  const double rows = join.request().lists_all_pairs() ? pairs : estimate_kept(plan);
  lines.push_back(fmt::format("inputs: {} left rows, {} right rows", with_commas(left.rows),
                              with_commas(join.right().rows())));
  lines.push_back(fmt::format("estimated rows: {} matched, from {} pairs", with_commas(std::llround(rows)),
                              with_commas(std::llround(pairs))));
  lines.push_back(fmt::format("threads: {}, instructions: {}", thread_count(), instruction_set()));
  return lines;
}

Lines measure(const JoinOperator& join, const Input& left) {
  const uint64_t pairs = join.count_pairs(left.keys);
  Trace trace;
  Context traced = join.context();
  traced.trace = &trace;
  const size_t held_before = held_bytes();
  reset_peak_bytes();
  const size_t rows = traced.run([&] {
    const Phase phase("other");
    return join.in_context(traced).run(left).rows;
  });
  const size_t peak = std::max(peak_bytes(), held_before) - held_before;

  // "other" was the first phase, and is shown last.
  std::rotate(trace.phase_seconds.begin(), trace.phase_seconds.begin() + 1, trace.phase_seconds.end());
  Lines times, lines = trace.notes;
  for (const auto& [phase, seconds] : trace.phase_seconds)
    times.push_back(fmt::format("{} {:.2f}", phase, seconds * 1e3));
  lines.push_back(fmt::format("actual rows: {}, from {} pairs", with_commas(rows), with_commas(pairs)));
  lines.push_back(fmt::format("time (ms): {}", fmt::join(times, ", ")));
  lines.push_back(
      fmt::format("peak bytes: {} ({})", with_commas(peak), byte_size(static_cast<double>(peak))));
  return lines;
}

}  // namespace

std::string explain(const JoinOperator& join, const Input& left, bool analyze) {
  return join.context().run([&] {
    Lines lines = describe_plan(join, left.keys);
    if (analyze) append(lines, measure(join, left));
    return fmt::format("{}", fmt::join(lines, "\n"));
  });
}

}  // namespace condjoin
