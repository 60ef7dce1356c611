#include "plan/planner.hpp"

#include <array>
#include <atomic>

#include "base/trace.hpp"
#include "plan/index_builder.hpp"
#include "plan/index_planner.hpp"
#include "plan/pick_planner.hpp"
#include "plan/residual_planner.hpp"
#include "plan/swap_planner.hpp"

namespace condjoin {
namespace {

// One end of a right table with at least this many rows is tried, on a few left rows, and is used if at most
// one in kTriedPerMiss of them finds no match there.
constexpr size_t kLeastTriedRight = 65536;
constexpr size_t kRightRowsPerTriedRow = 128;
constexpr size_t kTriedLeftRows = 32;
constexpr size_t kTriedPerMiss = 4;

JoinPlan plan_nearest(JoinInputs inputs, const Need& need, const Context& context) {
  const Keep& keep = need.keep;
  const Expr &value = keep.nearest_value(Side::left), &target = keep.nearest_value(Side::right);
  const auto half = [&](Op op, Keep::Rule rule) {
    JoinInputs narrowed = inputs;
    narrowed.conditions.on.push_back(Expr::compare(value, op, target));
    const Need best = Need::of(Keep::by_value(rule, target), inputs.right);
    return share(plan_whole_right(std::move(narrowed), best, context));
  };
  NearestPlan method{half(Op::ge, Keep::Rule::largest), half(Op::lt, Keep::Rule::smallest)};
  const Estimates &below = method.below->estimates, &above = method.above->estimates;
  Estimates both{below.cost + above.cost};
  if (below.matches_per_row && above.matches_per_row)
    both.matches_per_row = *below.matches_per_row + *above.matches_per_row;
  return {std::move(inputs), need, std::move(method), both};
}

bool mostly_match(const JoinInputs& inputs, const Context& context) {
  std::array<Row, kTriedLeftRows> rows;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = scattered(i, inputs.left.rows);
  JoinPlan trial = plan_indexed(inputs.at_left_rows(rows), {Need::Purpose::any}, context);
  if (std::get<IndexedPlan>(trial.method).path().goal == Goal::all) return false;
  std::atomic<size_t> matched = 0;
  open_indexed(trial)->probe_all(
      Goal::first, [&](std::span<const Piece> pieces, size_t, size_t, size_t) { matched += pieces.size(); });
  return (rows.size() - matched) * kTriedPerMiss <= rows.size();
}

// Where it works, the right side needs no index, or no reading at all.
std::optional<JoinPlan> plan_end_first(const JoinInputs& inputs, const Need& need, const Context& context) {
  if (!need.wants_one() || need.keep.ranks_by_value() || inputs.right.rows < kLeastTriedRight ||
      inputs.left.rows == 0 || inputs.prepared->reused || forced_strategy(context))
    return std::nullopt;
  const size_t rows = inputs.right.rows / kRightRowsPerTriedRow;
  const size_t first = need.wants_last() ? inputs.right.rows - rows : 0;
  JoinInputs end{inputs.conditions, inputs.left, inputs.right.slice(first, rows),
                 std::make_shared<PreparedRight>(false)};
  if (!mostly_match(end, context)) return std::nullopt;
  const JoinPlanPtr at_end = share(plan_whole_right(std::move(end), need, context));
  Estimates estimates = at_end->estimates;
  if (estimates.matches_per_row) *estimates.matches_per_row *= kRightRowsPerTriedRow;
  return JoinPlan{inputs, need, EndFirstPlan{first, at_end}, estimates};
}

}  // namespace

JoinPlan plan_join(JoinInputs inputs, const Need& need, const Context& context) {
  const Phase phase("plan");
  if (std::optional<JoinPlan> plan = plan_picks(inputs, need, context)) return std::move(*plan);
  if (need.keep.rule == Keep::Rule::nearest) return plan_nearest(std::move(inputs), need, context);
  if (std::optional<JoinPlan> plan = plan_beyond_keys(inputs, need, context)) return std::move(*plan);
  if (std::optional<JoinPlan> plan = plan_end_first(inputs, need, context)) return std::move(*plan);
  return plan_whole_right(std::move(inputs), need, context);
}

JoinPlan plan_whole_right(JoinInputs inputs, const Need& need, const Context& context) {
  const Phase phase("plan");
  if (std::optional<JoinPlan> plan = plan_beyond_keys(inputs, need, context)) return std::move(*plan);
  return plan_keys_alone(std::move(inputs), need, context);
}

double estimate_pairs(const JoinPlan& plan) {
  if (plan.estimates.matches_per_row) return plan.estimated_pairs();
  JoinInputs loose = plan.inputs;
  loose.finds_candidates = true;
  return sample_matches_per_row(loose) * static_cast<double>(plan.inputs.left.rows);
}

}  // namespace condjoin
