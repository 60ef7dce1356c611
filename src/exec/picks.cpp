#include "exec/picks.hpp"

#include <atomic>

#include "aggregate/match_folds.hpp"
#include "exec/union_join.hpp"
#include "expr/evaluate.hpp"
#include "kernels/gather.hpp"
#include "keys/distances.hpp"
#include "plan/planner.hpp"
#include "plan/rankings.hpp"

namespace condjoin {
namespace {

// A little over one, since a sample's estimate is rough.
constexpr double kMostExpectedMatches = 1.3;
// A failed search wastes a block on each thread, which must be a small share of the rows.
constexpr size_t kLeastTriedRows = 8 * kBlockRows;

Picks run_plan(JoinPlan plan, const Context& context) {
  PlanRunner runner(std::move(plan), context);
  return pick_matches(runner);
}

Picks pick_by_index(PlanRunner& runner) {
  std::optional<Picks> picks =
      runner.run([&](const std::shared_ptr<const Prober>& prober) -> std::optional<Picks> {
        const bool worth_trying = runner.goal() != Goal::all || expects_single_matches(runner.plan());
        return prober && worth_trying ? store_picks(*prober, runner.goal()) : std::nullopt;
      });
  if (picks) return std::move(*picks);

  const JoinInputs& inputs = runner.plan().inputs;
  const Keep keep = runner.plan().need.keep;
  AggregateCache& cache = inputs.prepared->aggregates;
  return runner
      .fold([&] {
        const ColumnRef* ranked = keep.ranks_by_one_value() ? keep.ranking[0].value.as_column() : nullptr;
        if (keep.ranks_by_value() && !ranked)
          return std::make_unique<BestMatches>(cache, ranking_for(inputs, keep), inputs.left.rows);
        const Keep::Rule rule = keep.rule == Keep::Rule::any ? Keep::Rule::first : keep.rule;
        const Column* column = ranked ? &inputs.right.column(ranked->name, table_name(Side::right)) : nullptr;
        return std::make_unique<BestMatches>(cache, rule, column, inputs.right.rows, inputs.left.rows);
      })
      ->finish();
}

Picks pick_end_first(const JoinPlan& plan, const EndFirstPlan& method, const Context& context) {
  Picks picks = run_plan(*method.at_end, context);
  const Buffer<Row> rest = rows_where(picks.size(), [&](size_t row) { return picks[row] == kNoRow; });
  if (method.first_right_row > 0) {
    for (Row& pick : picks) pick += method.first_right_row;
  }
  if (rest.empty()) return picks;
  const Picks others =
      run_plan(plan_whole_right(plan.inputs.at_left_rows(rest), plan.need, context), context);
  for (size_t i = 0; i < rest.size(); ++i) picks[rest[i]] = others[i];
  return picks;
}

Picks pick_nearest(const JoinPlan& plan, const NearestPlan& method, const Context& context) {
  const Column value = evaluate(plan.need.keep.nearest_value(Side::left), Side::left, plan.inputs.left);
  const Column target = evaluate(plan.need.keep.nearest_value(Side::right), Side::right, plan.inputs.right);
  Picks picks = run_plan(*method.below, context);
  const Picks above = run_plan(*method.above, context);
  const RowMask is_nearer = nearer_above(value, take(target, picks, true), take(target, above, true));
  parallel_blocks(picks.size(), [&](size_t begin, size_t count) {
    for (size_t row = begin; row < begin + count; ++row) {
      // Either side wins at random, so the choice is a mask and not a branch.
      const Row takes_above = -(Row{bit_at(is_nearer.data(), row)} | Row{picks[row] == kNoRow});
      picks[row] = (above[row] & takes_above) | (picks[row] & ~takes_above);
    }
  });
  return picks;
}

// place(first row, scratch) gives the memory for a block's picks.
template <class Place>
PickOutcome search_blocks(const Prober& prober, Goal goal, const Place& place, const UsePicks& use) {
  std::atomic<PickOutcome> outcome = PickOutcome::complete;
  prober.for_each_block([&](size_t begin, size_t count, Prober::Workspace& workspace, size_t) {
    if (outcome.load(std::memory_order_relaxed) != PickOutcome::complete) return;
    alignas(64) Row scratch[kBlockRows];
    Row* picks = place(begin, scratch);
    if (!prober.pick(begin, count, goal, workspace, picks)) {
      outcome = PickOutcome::several_matches;
    } else if (use && !use(begin, {picks, count})) {
      PickOutcome unless_worse = PickOutcome::complete;
      outcome.compare_exchange_strong(unless_worse, PickOutcome::stopped);
    }
  });
  return outcome;
}

}  // namespace

PickOutcome for_each_picked_block(const Prober& prober, Goal goal, const UsePicks& use) {
  return search_blocks(
      prober, goal, [](size_t, Row* scratch) { return scratch; }, use);
}

std::optional<Picks> store_picks(const Prober& prober, Goal goal) {
  Picks picks(prober.left_rows);
  const auto in_place = [&](size_t begin, Row*) { return &picks[begin]; };
  if (search_blocks(prober, goal, in_place, {}) != PickOutcome::complete) return std::nullopt;
  return picks;
}

bool expects_single_matches(const JoinPlan& plan) {
  const std::optional<double> matches = plan.estimates.matches_per_row;
  return matches && *matches <= kMostExpectedMatches && plan.inputs.left.rows >= kLeastTriedRows;
}

Picks pick_matches(PlanRunner& runner) {
  const JoinPlan& plan = runner.plan();
  if (const auto* nearest = std::get_if<NearestPlan>(&plan.method))
    return pick_nearest(plan, *nearest, runner.context());
  if (const auto* end_first = std::get_if<EndFirstPlan>(&plan.method))
    return pick_end_first(plan, *end_first, runner.context());
  if (std::holds_alternative<UnionPlan>(plan.method)) return pick_from_union(plan, runner.context());
  return pick_by_index(runner);
}

}  // namespace condjoin
