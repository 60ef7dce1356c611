#include "plan/left_order.hpp"

#include <algorithm>

#include "base/trace.hpp"
#include "expr/values.hpp"
#include "index/merge_search.hpp"
#include "kernels/gather.hpp"
#include "kernels/in_place.hpp"
#include "kernels/named_columns.hpp"
#include "keys/key_kernels.hpp"
#include "plan/index_builder.hpp"
#include "plan/strategy.hpp"

namespace condjoin {
namespace {

// A smaller index stays in the cache, where it is searched nearly as quickly in any order. A self-join has
// its order for nothing, and so gains sooner.
constexpr size_t kLeastRightRows = size_t{1} << 20;
constexpr size_t kLeastSelfJoinRows = size_t{1} << 19;
// Fewer left rows would lie too far apart in the index to be merged, and fewer matches to share cache lines.
constexpr double kMostRightRowsPerVisit = 4;
// Moving a row and its results costs about two scattered reads, such as a search or a fold makes.
constexpr size_t kLeastReadsOfRun = 3;
// Where rows are tested, only their matches' reads gain.
constexpr double kLeastTestedMatches = 8;

// Null unless the plan probes an index that is sorted by some dimension.
const IndexedPlan* sorted_method(const JoinPlan& plan) {
  const auto* method = std::get_if<IndexedPlan>(&plan.method);
  if (!method) return nullptr;
  const Strategy strategy = method->path().strategy;
  const bool is_sorted =
      strategy == Strategy::merge || strategy == Strategy::sorted || strategy == Strategy::interval;
  return is_sorted && method->boxes->dimensions()[method->path().dimensions[0]].is_range() ? method : nullptr;
}

Edge leading_edge(const Dimension& dimension) {
  return dimension.shape == Shape::from ? Edge::low : Edge::high;
}

// Whether most rows in the middle of the table follow the one before, upwards or downwards.
bool seems_ordered(const LeftBoxes& left, size_t dimension) {
  const size_t count = std::min(kBlockRows, left.rows()), begin = (left.rows() - count) / 2;
  uint32_t groups[kBlockRows];
  uint64_t edges[kBlockRows];
  left.find_groups(begin, count, groups);
  left.find_edges(dimension, leading_edge(left.dimensions()[dimension]), begin, count, edges);
  size_t jumps = 0, rises = 0, falls = 0;
  for (size_t i = 1; i < count; ++i) {
    if (groups[i] == kNoGroup || groups[i - 1] == kNoGroup) continue;
    jumps += std::max(groups[i], groups[i - 1]) - std::min(groups[i], groups[i - 1]) > 1;
    rises += groups[i] == groups[i - 1] && edges[i] > edges[i - 1];
    falls += groups[i] == groups[i - 1] && edges[i] < edges[i - 1];
  }
  constexpr size_t kRowsPerException = 4;
  return (jumps + std::min(rises, falls)) * kRowsPerException <= count;
}

// Whether the left rows are the right rows over again, so that the index has their order and their groups.
bool is_self_join(const IndexedPlan& method) {
  const auto are_one_column = [](const Column* left, const Column* right) {
    return left && right && have_same_values(*left, *right);
  };
  const auto keeps_groups = [&](const Comparison& each) {
    return !each.only_side &&
           (!is_group_key(each) || are_one_column(each.bound->plain_column(), each.subject->plain_column()));
  };
  const Comparison& sorted =
      method.comparisons[method.boxes->dimensions()[method.path().dimensions[0]].comparisons[0]];
  return method.keys->live_rows() == method.boxes->rows() &&
         std::ranges::all_of(method.comparisons, keeps_groups) && sorted.bound->column &&
         sorted.subject->column && have_same_values(*sorted.bound->column, *sorted.subject->column);
}

// The group at each position, and kNoGroup from the end of group `count` - 1 on.
Buffer<uint32_t> groups_by_position(const Buffer<uint32_t>& starts, size_t count, size_t rows) {
  Buffer<uint32_t> groups(rows);
  parallel_ranges(rows, kLightGrain, [&](size_t begin, size_t end) {
    size_t group = std::upper_bound(starts.begin(), starts.begin() + count + 1, begin) - starts.begin() - 1;
    for (; begin < end && group < count; ++group) {
      const size_t stop = std::min<size_t>(starts[group + 1], end);
      std::fill(&groups[std::exchange(begin, stop)], &groups[stop], group);
    }
    std::fill(&groups[begin], &groups[end], kNoGroup);
  });
  return groups;
}

struct SortedRows {
  Buffer<Row> rows;
  // As RightKeys::group_starts. The rows that have no group come last.
  Buffer<uint32_t> group_starts;
};

// By group, and then by an edge of their boxes. Rows whose edges ascend need only be dealt to their groups.
SortedRows sort_left(const LeftBoxes& left, size_t dimension) {
  const size_t rows = left.rows();
  const auto no_group = static_cast<uint32_t>(left.right().group_count());
  const uint64_t top = left.right().axes[dimension]->top();
  const Edge edge = leading_edge(left.dimensions()[dimension]);
  Buffer<uint32_t> groups(rows);
  std::atomic<bool> is_shuffled = false;
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    left.find_groups(begin, count, &groups[begin]);
    for (uint32_t& group : std::span(&groups[begin], count)) group = std::min(group, no_group);
    if (is_shuffled) return;
    uint64_t edges[kBlockRows];
    left.find_edges(dimension, edge, begin, count, edges);

    if (count_falls({edges, true}, 0, count) * kTargetsPerLateOne > kBlockRows) is_shuffled = true;
  });
  GroupSizes sizes = count_groups(groups, size_t{no_group} + 1);
  if (!is_shuffled && no_group <= kMostDealtGroups) {
    Buffer<Row> dealt(rows);
    for_each_grouped_block(groups, sizes, [&](size_t begin, size_t count, const uint32_t* places) {
      scatter(places, count, dealt.data(), [=](size_t i) { return begin + i; });
    });
    return {std::move(dealt), std::move(sizes.starts)};
  }
  Buffer<uint64_t> edges(rows);
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    left.find_edges(dimension, edge, begin, count, &edges[begin]);
    for (uint64_t& each : std::span(&edges[begin], count)) each = std::min(each, top);
  });
  return {sort_rows({rows, groups.data(), size_t{no_group} + 1, {edges.data(), true}, top}),
          std::move(sizes.starts)};
}

Buffer<Row> inverse_of(std::span<const Row> rows) {
  Buffer<Row> places(rows.size());
  parallel_ranges(rows.size(), kLightGrain, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) places[rows[place]] = place;
  });
  return places;
}

// The groups are known, so the columns that only name them need not move.
Conditions without_equal_columns(Conditions conditions) {
  conditions.by.clear();
  std::erase_if(conditions.on, equates_columns);
  return conditions;
}

}  // namespace

bool should_order_left(const JoinPlan& plan, const Context& context) {
  const IndexedPlan* method = sorted_method(plan);
  const size_t right_rows = plan.inputs.right.rows;
  if (!method || plan.inputs.left.rows == 0) return false;
  if (const std::optional<Strategy> forced = forced_strategy(context)) return forced == Strategy::ordered;

  if (right_rows < kLeastSelfJoinRows || (right_rows < kLeastRightRows && !is_self_join(*method)))
    return false;
  const double matches = plan.estimates.matches_per_row.value_or(0);
  auto visits = static_cast<double>(plan.inputs.left.rows);
  if (finds_runs(*method)) {
    size_t reads = plan.need.value_folds;
    for (const Dimension& dimension : method->boxes->dimensions()) reads += dimension.has_one_end() ? 1 : 2;
    if (reads < kLeastReadsOfRun) return false;
  } else {
    if (matches < kLeastTestedMatches || plan.need.value_folds == 0) return false;
    visits *= matches;
  }
  return visits * kMostRightRowsPerVisit >= static_cast<double>(right_rows) &&
         !seems_ordered(*method->boxes, method->path().dimensions[0]);
}

OrderedLeft order_left(JoinPlan plan, std::span<const std::string> names) {
  const Phase phase("order");
  auto& method = std::get<IndexedPlan>(plan.method);

  JoinInputs& inputs = plan.inputs;
  if (!method.index) method.index = index_for(plan, method.path());
  const bool is_self = finds_runs(method) && !method.index->order()->unmoved && is_self_join(method);
  const SortedRows sorted = is_self ? SortedRows{} : sort_left(*method.boxes, method.path().dimensions[0]);
  const std::span<const Row> rows = is_self ? method.index->order()->rows : sorted.rows;
  Buffer<uint32_t> groups = groups_by_position(is_self ? method.keys->group_starts() : sorted.group_starts,
                                               method.keys->group_count(), rows.size());

  inputs.conditions = without_equal_columns(inputs.conditions);
  std::vector<std::string> needed = inputs.conditions.columns(Side::left);
  needed.insert(needed.end(), names.begin(), names.end());
  inputs.left = take(only_named(inputs.left, needed), rows);
  method.comparisons = bind_conditions(inputs.conditions, inputs.left, inputs.right);
  method.boxes = std::make_shared<LeftBoxes>(method.comparisons, find_dimensions(method.comparisons),
                                             method.keys, std::move(groups));
  Buffer<Row> places = inverse_of(rows);
  return {std::move(plan), std::move(places)};
}

}  // namespace condjoin
