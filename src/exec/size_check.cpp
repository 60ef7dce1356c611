#include "exec/size_check.hpp"

#include "aggregate/match_folds.hpp"
#include "plan/pick_planner.hpp"
#include "plan/planner.hpp"

namespace condjoin {
namespace {

// A refusal gives the exact size if counting is estimated to take less than this, in nanoseconds.
constexpr double kPromptCount = 6e8;
// A share of the left rows is counted whose result is estimated to be this many times the limit.
constexpr double kCountedExcess = 4;
// Stored matches may take this much, and a share of the result's size. Past that they are found again.
constexpr size_t kStoredBytes = size_t{4} << 20;
constexpr size_t kStoredBytesPerInputRow = 16;
constexpr double kStoredShareOfResult = 0.08;

struct OverLimit : std::exception {};

double result_rows(std::span<const uint32_t> counts, const JoinRequest& request) {
  const uint64_t least = request.keeps_unmatched(Side::left) ? 1 : 0;
  const uint64_t most = request.lists_all_pairs() ? UINT64_MAX : request.keep.count;
  double rows = 0;
  for (const uint32_t count : counts) rows += static_cast<double>(std::clamp<uint64_t>(count, least, most));
  return rows;
}

// Counts the rows, to refuse by their number. If that is slow, it counts those of every so many left rows: a
// refusal stands once they alone are too many.
void require_counted(const JoinInputs& inputs, const SizeLimit& limit, const JoinRequest& request,
                     const Context& context) {
  const size_t left_rows = inputs.left.rows;
  PlanRunner counter(plan_join(inputs, {Need::Purpose::folds}, context), context);
  if (counter.plan().estimates.cost <= kPromptCount) {
    const auto counts = counter.fold([&] { return std::make_unique<MatchCounts>(left_rows); });
    return limit.require(result_rows(counts->finish(), request));
  }
  const double pairs = counter.plan().estimated_pairs();
  size_t step = 1;
  while (step < left_rows && !limit.allows(pairs / (kCountedExcess * static_cast<double>(step)))) step *= 2;
  if (step == 1) return;
  const Buffer<Row> share = rows_where(left_rows, [=](size_t row) { return row % step == 0; });
  const double rows = result_rows(count_matches(inputs.at_left_rows(share), context), request);
  if (!limit.allows(rows)) limit.require(rows * static_cast<double>(step), "about ");
}

// False also where the counts of the matches do not tell how many of them `k` keeps.
bool may_keep_too_many(const SizeLimit& limit, const JoinPlan& plan, const JoinRequest& request) {
  const Keep& keep = request.keep;
  if (keep.count == 1 || keep.with_ties || keep.may_drop_every_match() || request.selects_left_rows())
    return false;
  const double most = static_cast<double>(keep.count) * static_cast<double>(plan.inputs.left.rows);
  return !limit.allows(most) && !limit.allows(estimate_kept(plan));
}

}  // namespace

Found find_within(const SizeLimit& limit, MatchFinder& finder, PlanRunner& runner,
                  const JoinRequest& request) {
  const auto count_to_refuse = [&] {
    require_counted(runner.plan().inputs, limit, request, runner.context());
  };
  if (request.lists_all_pairs() && !limit.allows(runner.plan().estimated_pairs())) count_to_refuse();
  if (may_keep_too_many(limit, runner.plan(), request)) count_to_refuse();
  const JoinInputs& inputs = runner.plan().inputs;
  const Matches::Policy policy{
      .bytes = kStoredBytes + kStoredBytesPerInputRow * (inputs.left.rows + inputs.right.rows),
      .bytes_per_pair = kStoredShareOfResult * limit.row_bytes(),
      .prefers_lists = true,
      .watch = [&](uint64_t found) {
        if (!limit.allows(static_cast<double>(found))) throw OverLimit();
      }};
  try {
    return finder.find(runner, 0, policy);
  } catch (const OverLimit&) {
    if (!request.lists_all_pairs()) limit.refuse_unknown();
    count_to_refuse();
    limit.require(estimate_pairs(runner.plan()), "about ");
    limit.refuse_unknown();
  }
}

}  // namespace condjoin
