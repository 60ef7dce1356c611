#include "plan/left_order.hpp"

#include <algorithm>

#include "base/trace.hpp"
#include "expr/values.hpp"
#include "kernels/gather.hpp"
#include "kernels/in_place.hpp"
#include "kernels/named_columns.hpp"
#include "keys/key_kernels.hpp"
#include "plan/index_builder.hpp"
#include "plan/strategy.hpp"

namespace condjoin {
namespace {

// A smaller index stays in the cache, where it is searched as quickly in any order.
constexpr size_t kLeastRightRows = size_t{1} << 17;
// Fewer left rows would lie too far apart in the index to be merged.
constexpr size_t kMostRightRowsPerLeftRow = 4;
// Left rows are in order already if most of their runs end this near the one before.
constexpr uint32_t kNearPositions = 64;

// Null unless the plan's matches are runs of an index that is sorted by some dimension.
std::shared_ptr<const RunIndex> sorted_run_index(JoinPlan& plan) {
  auto* method = std::get_if<IndexedPlan>(&plan.method);
  if (!method || (method->path().strategy != Strategy::merge && method->path().strategy != Strategy::sorted))
    return nullptr;
  if (method->path().strategy == Strategy::sorted && method->boxes->dimensions().size() > 1) return nullptr;
  if (!method->index) method->index = index_for(plan, method->path());
  return std::dynamic_pointer_cast<const RunIndex>(method->index);
}

bool seems_ordered(const LeftBoxes& left, const RunIndex& index) {
  const auto runs = std::make_unique_for_overwrite<Runs>();
  const size_t count = std::min(kBlockRows, left.rows());
  index.find_runs(left, (left.rows() - count) / 2, count, *runs);
  const auto is_near = [](uint32_t a, uint32_t b) {
    return std::max(a, b) - std::min(a, b) <= kNearPositions;
  };
  size_t far = 0;
  for (size_t i = 1; i < count; ++i)
    far += !is_near(runs->begins[i - 1], runs->begins[i]) || !is_near(runs->ends[i - 1], runs->ends[i]);
  return 4 * far <= count;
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
  const Edge edge = left.dimensions()[dimension].shape == Shape::from ? Edge::low : Edge::high;
  Buffer<uint32_t> groups(rows);
  std::atomic<bool> is_shuffled = false;
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    left.find_groups(begin, count, &groups[begin]);
    for (uint32_t& group : std::span(&groups[begin], count)) group = std::min(group, no_group);
    if (is_shuffled) return;
    uint64_t edges[kBlockRows];
    left.find_edges(dimension, edge, begin, count, edges);
    constexpr size_t kRowsPerLateOne = 8;
    if (count_falls({edges, true}, 0, count) * kRowsPerLateOne > kBlockRows) is_shuffled = true;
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

bool should_order_left(JoinPlan& plan, const Context& context) {
  const size_t left_rows = plan.inputs.left.rows, right_rows = plan.inputs.right.rows;
  if (const std::optional<Strategy> forced = forced_strategy(context))
    return forced == Strategy::ordered && left_rows > 0 && sorted_run_index(plan);
  if (right_rows < kLeastRightRows || left_rows * kMostRightRowsPerLeftRow < right_rows) return false;
  const std::shared_ptr<const RunIndex> index = sorted_run_index(plan);
  return index && !seems_ordered(*std::get<IndexedPlan>(plan.method).boxes, *index);
}

OrderedLeft order_left(JoinPlan plan, std::span<const std::string> names) {
  const Phase phase("order");
  auto& method = std::get<IndexedPlan>(plan.method);

  JoinInputs& inputs = plan.inputs;
  const bool is_self = is_self_join(method) && !method.index->order()->unmoved;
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
