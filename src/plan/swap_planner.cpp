#include "plan/swap_planner.hpp"

#include <array>

#include "kernels/gather.hpp"
#include "keys/key_order.hpp"
#include "plan/costs.hpp"
#include "plan/index_planner.hpp"

namespace condjoin {
namespace {

// Swapping is considered from this many right rows, in all and for each left row.
constexpr size_t kLeastRightRows = 20'000;
constexpr size_t kLeastRatio = 6;
constexpr size_t kLeastRatioWithGroups = 2;
// Fewer left rows scan the right faster, unless it must be hashed first.
constexpr size_t kLeastLeftRows = 48;
// An index of more rows than this no longer fits in the cache.
constexpr size_t kCachedRightRows = 2'000'000;
// A swapped plan holds all its pairs, so they must stay in proportion to the input.
constexpr double kMostPairsPerRightRow = 1.25;
// The estimate may be off by this factor before the plan gives way.
constexpr double kToleratedError = 2;
// If a smaller share of the right rows has a group, the others are dropped before any bound is read.
constexpr double kFewLive = 0.1;
constexpr size_t kGlancedRows = 128;

// Whether the right rows could be merged as they stand, judging by a few that are spread over the table.
bool right_seems_ordered(const JoinInputs& inputs) {
  std::array<Row, kGlancedRows> rows;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = i * inputs.right.rows / rows.size();
  const Table some = take(compared_columns(inputs.conditions, Side::right, inputs.right), rows);
  const std::vector<Comparison> comparisons = bind_conditions(inputs.conditions, inputs.left, some);
  const std::vector<Dimension> dimensions = find_dimensions(comparisons);
  return seems_mergeable(RightKeys(comparisons, dimensions, some.rows), dimensions);
}

// Whether the sizes make it worth planning the swapped join to learn its price.
bool is_lopsided(const JoinInputs& inputs) {
  const size_t left_rows = inputs.left.rows, right_rows = inputs.right.rows;
  if (inputs.prepared->reused || right_rows < std::max(kLeastRightRows, kLeastRatioWithGroups * left_rows))
    return false;
  if (std::ranges::any_of(bind_conditions(inputs.conditions, inputs.left, inputs.right), is_group_key))
    return true;
  return right_rows >= kLeastRatio * left_rows && left_rows >= kLeastLeftRows && !right_seems_ordered(inputs);
}

// Compares what indexing a right row is likely to cost with what probing with it does. The left rows of
// `inner` are the caller's right rows.
bool pays(const JoinPlan& inner, const Need& need) {
  const auto& swapped = std::get<IndexedPlan>(inner.method);
  const AccessPath& path = swapped.path();
  const double indexing = cost::kIndexRow +
                          cost::kIndexKey * static_cast<double>(swapped.keys->dimensions()) +
                          (swapped.keys->equalities ? cost::kHashRow : 0) +
                          (path.strategy == Strategy::tree ? cost::kIndexRowInTree : 0) +
                          (need.purpose == Need::Purpose::pairs ? cost::kIndexRowForPairs : 0) +
                          (inner.inputs.left.rows > kCachedRightRows ? cost::kIndexRowOutOfCache : 0);
  // The rows that an interval index tests are about as many either way round, so they do not count.
  const double probing =
      path.row_cost - (path.strategy == Strategy::interval ? path.steps * path.step_cost : 0);
  const double matches = inner.estimates.matches_per_row.value_or(0);
  return matches <= kMostPairsPerRightRow && probing + cost::kRegroupPair * matches < indexing;
}

// A left row's pairs come in order of right row.
Goal goal_for(const Need& need) {
  if (!need.wants_one() || need.keep.ranks_by_value()) return Goal::all;
  return need.wants_last() ? Goal::last : Goal::first;
}

}  // namespace

std::optional<JoinPlan> plan_swapped(const JoinInputs& inputs, const Need& need, const Context& context) {
  const std::optional<Strategy> forced = forced_strategy(context);
  if (forced ? forced != Strategy::swapped : !is_lopsided(inputs)) return std::nullopt;
  // Errors must name the sides as the caller does.
  if (forced) bind_conditions(inputs.conditions, inputs.left, inputs.right);
  const Need pairs{Need::Purpose::pairs};
  JoinPlan inner = plan_indexed(inputs.swapped(), pairs, context);
  if (!forced && !pays(inner, need)) return std::nullopt;

  const double found = inner.estimated_pairs();
  const Estimates estimates{inner.estimates.cost + cost::kRegroupPair * found,
                            found / static_cast<double>(std::max<size_t>(inputs.left.rows, 1))};
  const double tolerated = kToleratedError * kMostPairsPerRightRow * static_cast<double>(inputs.right.rows);
  SwappedPlan method{.goal = goal_for(need),
                     .most_pairs = forced ? kMaxRows : std::min(kMaxRows, static_cast<size_t>(tolerated))};
  if (const auto& indexed = std::get<IndexedPlan>(inner.method);
      indexed.keys->equalities && inner.estimates.live < kFewLive) {
    method.right_rows = std::make_shared<Buffer<Row>>(indexed.boxes->rows_in_groups());
    inner = plan_indexed(inner.inputs.at_left_rows(*method.right_rows), pairs, context);
  }
  method.inner = std::make_shared<JoinPlan>(std::move(inner));
  return JoinPlan{inputs, need, std::move(method), estimates};
}

}  // namespace condjoin
