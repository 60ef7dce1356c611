#include "plan/index_planner.hpp"

#include <stdexcept>

#include "base/trace.hpp"
#include "keys/key_order.hpp"
#include "plan/cost_model.hpp"
#include "plan/costs.hpp"
#include "plan/index_builder.hpp"

namespace condjoin {
namespace {

using Purpose = Need::Purpose;

// A reused right side is taken to be probed this many times.
constexpr double kProbesOfReusedIndex = 1000;
// Sorting the right side only to see whether its ranges nest costs little beside this many left rows each.
constexpr size_t kLeftRowsPerSortedRow = 4;
// Up to this many matches a row, it does not matter in which order they come.
constexpr double kFewMatches = 4;
// Fewer left rows are not worth checking an index for.
constexpr size_t kLeastCheckedRows = 256;
// A path gives way when it proves this much dearer than the next.
constexpr double kSwitchingMargin = 1.5;

IndexedPlan bind_keys(const JoinInputs& inputs) {
  SplitConditions split = split_conditions(inputs.conditions, inputs.left, inputs.right);
  if (!split.residual.empty() && !inputs.finds_candidates)
    throw std::logic_error("A residual needs a ResidualPlan.");
  return bind_comparisons(inputs, std::move(split.comparisons));
}

// Whether the work for a left row stays small however many rows pass some of the conditions.
bool has_good_worst_case(const AccessPath& path, size_t dimensions) {
  switch (path.strategy) {
    case Strategy::scan:
      return dimensions == 0;
    case Strategy::sorted:
      return dimensions == 1;
    case Strategy::interval:
      return !path.layered;
    default:
      return true;
  }
}

auto find_fallback(const IndexedPlan& plan) {
  return std::ranges::find_if(
      plan.paths, [&](const AccessPath& path) { return has_good_worst_case(path, plan.keys->dimensions()); });
}

class IndexPlanner {
 public:
  IndexPlanner(JoinInputs inputs, const Need& need, const Context& context)
      : plan_{std::move(inputs), need},
        method_(plan_.method.emplace<IndexedPlan>(bind_keys(plan_.inputs))),
        dimensions_(method_.boxes->dimensions()),
        forced_(forced_strategy(context)) {}

  JoinPlan plan() && {
    if (!choose_small_scan()) {
      sample_ = sample_boxes(*method_.boxes);
      if (!(should_try_merging() && choose_merge(merge_dimension()))) choose_by_price();
    }
    plan_.estimates.cost = method_.path().cost;
    return std::move(plan_);
  }

  Statistics measure() {
    if (sample_.count == 0) sample_ = sample_boxes(*method_.boxes);
    // An as-of join needs no ranking: sorting by its one dimension is that ranking.
    const bool by_rank = plan_.need.keep.ranks_by_value() && !dimensions_.empty() && !is_as_of();
    PreparedRight::SampleKey key{method_.keys_signature};
    if (by_rank) key.ranking = ranking_key(plan_.inputs.right, plan_.need.keep);
    const auto right_sample = prepared().samples.get(key, [&] {
      if (by_rank) ranking_ = ranking_for(plan_.inputs, plan_.need.keep);
      return std::make_shared<RightSample>(*method_.keys, ranking_.get());
    });
    return {*method_.keys, *right_sample, sample_, plan_.need.keep.rule == Keep::Rule::last};
  }

 private:
  PreparedRight& prepared() const { return *plan_.inputs.prepared; }
  double left_rows() const { return static_cast<double>(plan_.inputs.left.rows); }
  bool is_as_of() const { return dimensions_.size() == 1 && plan_.need.ranks_by(dimensions_[0]); }

  bool choose_small_scan() {
    method_.paths = {price_full_scan(*method_.boxes, plan_.need)};
    return !forced_ && method_.path().cost < (prepared().reused ? cost::kSampleOfReusedRight : cost::kSample);
  }

  bool can_merge() const {
    return !dimensions_.empty() && std::ranges::all_of(dimensions_, &Dimension::is_range);
  }

  bool should_try_merging() const {
    if (!can_merge()) return false;
    if (forced_) return forced_ == Strategy::merge || forced_ == Strategy::ordered;
    // Where each group is one row, a scan does the same with less.
    if (method_.keys->own_group_shift) return false;
    const bool are_ranges = dimensions_.size() == 2 && dimensions_[0].has_one_end() &&
                            dimensions_[1].has_one_end() && dimensions_[0].shape != dimensions_[1].shape;
    const bool is_short =
        prepared().reused || plan_.inputs.right.rows * kLeftRowsPerSortedRow <= plan_.inputs.left.rows;
    return (are_ranges && is_short) || seems_mergeable(*method_.keys, dimensions_);
  }

  // The one that is ranked by, or else the starts of ranges, which an interval index sorts by too.
  size_t merge_dimension() const {
    auto found =
        std::ranges::find_if(dimensions_, [&](const Dimension& each) { return plan_.need.ranks_by(each); });
    if (found == dimensions_.end()) found = std::ranges::find(dimensions_, Shape::up_to, &Dimension::shape);
    return found == dimensions_.end() ? 0 : found - dimensions_.begin();
  }

  // Whether the wanted match is at one end of each run.
  Goal merge_goal(size_t sorted_dimension, bool in_row_order) const {
    const Need& need = plan_.need;
    if (!need.wants_one()) return Goal::all;
    const auto is_ranked = [&](const Dimension& each) { return need.ranks_by(each); };
    const bool at_an_end =
        need.purpose == Purpose::any || is_ranked(dimensions_[sorted_dimension]) ||
        (in_row_order && (!need.keep.ranks_by_value() || std::ranges::any_of(dimensions_, is_ranked)));
    if (!at_an_end) return Goal::all;
    return need.wants_last() ? Goal::last : Goal::first;
  }

  bool choose_merge(size_t dimension) {
    method_.arrangement = arrangement_for(plan_.inputs, method_, dimension);
    if (!method_.arrangement->ascends_in_all()) return false;
    const bool in_row_order = method_.arrangement->order()->ascending;
    AccessPath path{Strategy::merge, {dimension}, merge_goal(dimension, in_row_order)};
    const std::shared_ptr<const RightIndex> index = index_for(plan_, path);
    const Estimates estimates = estimate_runs(static_cast<const RunIndex&>(*index));
    // Many matches that are out of order would have to be sorted, or folded; a scan may be cheaper.
    const bool order_suits = in_row_order || path.goal != Goal::all || plan_.need.purpose == Purpose::folds ||
                             plan_.need.purpose == Purpose::compact;
    if (!forced_ && !order_suits && estimates.matches_per_row > kFewMatches) return false;
    path.row_cost =
        cost::kMakeBox + cost::kSearchLevel * static_cast<double>(plan_.inputs.conditions.on.size());
    path.cost = left_rows() * path.row_cost;
    method_.paths = {std::move(path)};
    method_.index = index;
    plan_.estimates = estimates;
    return true;
  }

  Estimates estimate_runs(const RunIndex& index) const {
    const auto runs = std::make_unique_for_overwrite<Runs>();
    index.find_runs(sample_, *runs);
    double matches = 0, live = 0;
    for (size_t i = 0; i < sample_.count; ++i) {
      if (runs->begins[i] < runs->ends[i]) matches += runs->ends[i] - runs->begins[i];
      const uint32_t group = sample_.groups[i];
      live +=
          group != kNoGroup && method_.keys->group_starts()[group] < method_.keys->group_starts()[group + 1];
    }
    const auto rows = static_cast<double>(std::max<size_t>(sample_.count, 1));
    return {.matches_per_row = matches / rows, .live = live / rows};
  }

  void choose_by_price() {
    const Statistics statistics = measure();
    plan_.estimates = {.matches_per_row = statistics.matches, .live = statistics.live};
    method_.paths = price_paths({*method_.boxes, statistics, plan_.need, [&](const AccessPath& path) {
                                   if (!prepared().reused) return 1.0;
                                   return is_built(plan_, path) ? 0 : 1 / kProbesOfReusedIndex;
                                 }});
    const std::optional<Strategy> preferred = forced_      ? forced_
                                              : is_as_of() ? std::optional(Strategy::sorted)
                                                           : std::nullopt;
    std::stable_partition(method_.paths.begin(), method_.paths.end(),
                          [&](const AccessPath& path) { return path.strategy == preferred; });
    if (forced_) {
      method_.paths.resize(1);
    } else if (!merges_once_sorted()) {
      bool is_settled = false;
      while (!is_settled) is_settled = check_or_drop_best_path();
    }
    // An index that is built later finds the ranking again.
    if (ranking_ && method_.path().ranked) method_.index = index_for(plan_, method_.path());
  }

  // The chosen path sorts anyway, and that may show every dimension to ascend.
  bool merges_once_sorted() {
    const AccessPath& path = method_.path();
    if (!can_merge() || dimensions_.size() == 1) return false;
    const bool sorts_upwards =
        path.strategy == Strategy::sorted ||
        (path.strategy == Strategy::interval && dimensions_[path.dimensions[0]].shape == Shape::up_to);
    return sorts_upwards && choose_merge(path.dimensions[0]);
  }

  // Builds the chosen path and tries it on the sample, if its cost depends on more than the statistics show.
  // If it proves poor, it is dropped.
  bool check_or_drop_best_path() {
    AccessPath& chosen = method_.paths.front();
    const auto next = std::ranges::find_if(
        method_.paths, [&](const AccessPath& path) { return path.strategy != chosen.strategy; });
    if (chosen.step_cost == 0 || next == method_.paths.end() || plan_.inputs.left.rows < kLeastCheckedRows)
      return true;
    method_.index = index_for(plan_, chosen);
    method_.arrangement.reset();
    const double steps =
        static_cast<double>(method_.index->steps(sample_, chosen.goal)) / static_cast<double>(sample_.count);
    const double unforeseen = std::max(0.0, steps - chosen.steps) * chosen.step_cost;
    chosen.row_cost += unforeseen;
    chosen.cost += unforeseen * left_rows();
    if (chosen.row_cost * left_rows() <= kSwitchingMargin * next->cost) return true;
    method_.paths.erase(method_.paths.begin(), next);
    method_.index.reset();
    return false;
  }

  JoinPlan plan_;
  IndexedPlan& method_;
  std::span<const Dimension> dimensions_;
  std::optional<Strategy> forced_;
  Boxes sample_;
  std::shared_ptr<const Ranking> ranking_;
};

}  // namespace

IndexedPlan bind_comparisons(const JoinInputs& inputs, std::vector<Comparison> comparisons) {
  IndexedPlan plan{std::move(comparisons)};
  std::vector<Dimension> dimensions = find_dimensions(plan.comparisons);
  plan.keys_signature = RightKeys::signature(plan.comparisons, dimensions);
  plan.keys = inputs.prepared->keys.get(plan.keys_signature, [&] {
    return std::make_shared<RightKeys>(plan.comparisons, dimensions, inputs.right.rows, inputs.left.rows);
  });
  const Phase phase("keys");
  plan.boxes =
      std::make_shared<LeftBoxes>(plan.comparisons, std::move(dimensions), plan.keys, inputs.left.rows);
  return plan;
}

JoinPlan plan_indexed(JoinInputs inputs, const Need& need, const Context& context) {
  return IndexPlanner(std::move(inputs), need, context).plan();
}

bool seems_mergeable(const RightKeys& right, std::span<const Dimension> dimensions) {
  for (size_t d = 0; d < dimensions.size(); ++d) {
    if (!dimensions[d].is_range() || glance_at_order(right, d) != KeyOrder::ascending) return false;
  }
  return !dimensions.empty();
}

std::optional<double> test_budget(const IndexedPlan& plan) {
  const auto fallback = find_fallback(plan);
  if (fallback == plan.paths.begin() || fallback == plan.paths.end()) return std::nullopt;
  return (plan.path().cost + fallback->cost) / test_cost(*plan.keys, plan.keys->dimensions());
}

void fall_back(IndexedPlan& plan) {
  plan.paths.erase(plan.paths.begin(), find_fallback(plan));
  plan.index.reset();
}

double sample_matches_per_row(const JoinInputs& inputs) {
  return IndexPlanner(inputs, {Purpose::folds}, {}).measure().matches;
}

}  // namespace condjoin
