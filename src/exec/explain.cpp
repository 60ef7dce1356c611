#include <fmt/ranges.h>

#include "aggregate/aggregation.hpp"
#include "base/context.hpp"
#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/trace.hpp"
#include "exec/join.hpp"
#include "exec/output.hpp"
#include "exec/search.hpp"

namespace condjoin {
namespace {

std::vector<std::string> describe_plan(PreparedRight& prepared, const Input& left, const Input& right,
                                       const JoinOptions& options, std::span<const Aggregate> aggregates) {
  // `nearest` is two searches of one shape; the first stands for both.
  Conditions conditions = prepared.conditions();
  Keep keep = options.left_only() ? Keep{Keep::Rule::any} : options.keep;
  if (keep.rule == Keep::Rule::nearest) {
    conditions.on.push_back(compare_columns(keep.left_column, keep.right_column, ">="));
    keep.rule = Keep::Rule::largest;
  }
  PreparedRight own(std::move(conditions), false);
  Search search(own, left.keys, right.keys);
  const size_t value_folds =
      Aggregation(aggregates, left.keys, right.keys, right.payload, own.aggregate_cache()).value_folds();
  const Need need = aggregates.empty() ? search.need_of(keep) : Need{Need::Purpose::folds, value_folds};
  std::vector<std::string> lines = search.describe(need);
  const double pairs = search.estimated_pairs(need),
               rows = need.purpose == Need::Purpose::pairs
                          ? pairs
                          : std::min(pairs, static_cast<double>(left.rows()));
  lines.push_back(fmt::format("inputs: {} left rows, {} right rows", with_commas(left.rows()),
                              with_commas(right.rows())));
  lines.push_back(fmt::format("estimated rows: {} matched, from {} pairs", with_commas(std::llround(rows)),
                              with_commas(std::llround(pairs))));
  lines.push_back(fmt::format("threads: {}, instructions: {}", thread_count(), instruction_set()));
  return lines;
}

}  // namespace

std::string explain(PreparedRight& prepared, const Input& left, const Input& right,
                    const JoinOptions& options, std::span<const Aggregate> aggregates, bool analyze) {
  std::vector<std::string> lines = describe_plan(prepared, left, right, options, aggregates);
  if (analyze) {
    const uint64_t pairs = count_pairs(prepared, left.keys, right.keys);
    const size_t held_before = held_bytes();
    reset_peak_bytes();
    Trace trace;
    size_t rows = 0;
    Context{.trace = &trace}.run([&] {
      const Phase phase("other");
      rows = (aggregates.empty() ? join(prepared, left, right, options)
                                 : join_aggregate(prepared, left, right, aggregates, options.how))
                 .rows;
    });
    std::vector<std::string> times;
    std::rotate(trace.phase_seconds.begin(), trace.phase_seconds.begin() + 1, trace.phase_seconds.end());
    for (const auto& [phase, seconds] : trace.phase_seconds)
      times.push_back(fmt::format("{} {:.2f}", phase, seconds * 1e3));
    const size_t peak = std::max(peak_bytes(), held_before) - held_before;
    lines.push_back(fmt::format("actual rows: {}, from {} pairs", with_commas(rows), with_commas(pairs)));
    lines.push_back(fmt::format("time (ms): {}", fmt::join(times, ", ")));
    lines.push_back(
        fmt::format("peak bytes: {} ({})", with_commas(peak), byte_size(static_cast<double>(peak))));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace condjoin
