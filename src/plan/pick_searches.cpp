#include "plan/pick_searches.hpp"

#include <fmt/format.h>

#include "base/trace.hpp"
#include "index/random_draws.hpp"
#include "index/run_picks.hpp"
#include "index/tree_picks.hpp"
#include "plan/index_builder.hpp"
#include "plan/index_planner.hpp"
#include "plan/rankings.hpp"

namespace condjoin {
namespace {

using Rule = Keep::Rule;
using Way = PickPlan::Way;

// A block's picks stay about this few.
constexpr size_t kPicksOfBlock = size_t{1} << 20;

bool are_ranges(std::span<const Dimension> dimensions) {
  return std::ranges::all_of(dimensions, &Dimension::is_range);
}

// What ranks the right rows that are equally far, as far as that does not depend on the left row.
Keep after_distance(const Keep& keep) {
  if (keep.rule == Rule::nearest) return Keep::by_value(Rule::smallest, keep.nearest_value(Side::right));
  Keep rest = keep;
  rest.ranking.erase(rest.ranking.begin());
  return rest;
}

std::string text_of(const PreparedRight::RankingKey& key) {
  std::string text = fmt::format("{} {}", key.later_rows_first, key.with_ties);
  for (const auto& [signature, descending] : key.values)
    text += fmt::format(" {} {}:{}", descending, signature.size(), signature);
  return text;
}

}  // namespace

PickSearches::PickSearches(const JoinInputs& inputs, const Keep& keep)
    : inputs_(inputs),
      keep_(keep),
      conditions_(split_conditions(inputs.conditions, inputs.left, inputs.right)) {}

const IndexedPlan& PickSearches::keys() {
  if (!keys_) keys_ = bind_comparisons(inputs_, conditions_.comparisons);
  return *keys_;
}

PickPlan PickSearches::plan_of(Way way, std::unique_ptr<PickSearch> search) const {
  const size_t most_picks = std::clamp<uint64_t>(inputs_.right.rows, 1, keep_.count);
  search->block_rows = std::clamp<size_t>(kPicksOfBlock / most_picks, 1, kBlockRows);
  return {.way = way, .search = std::move(search), .conditions = conditions_};
}

// `order` tells the arrangement from the others of these keys. Null unless every box is a run in it.
std::shared_ptr<const RightIndex> PickSearches::run_index(const IndexedPlan& keys, ArrangementPtr rows,
                                                          std::string order) const {
  if (!rows->ascends_in_all()) return nullptr;
  return inputs_.prepared->pick_indexes.get({keys.keys_signature, std::move(order)},
                                            [&] { return make_merge_index(std::move(rows)); });
}

std::optional<PickPlan> PickSearches::in_runs() {
  if (has_residual()) return std::nullopt;
  if (keep_.rule == Rule::nearest) return around_neighbours();
  return keep_.ranks_both_sides() ? std::nullopt : at_run_ends();
}

std::optional<size_t> PickSearches::dimension_ranked_first() {
  const std::span<const Dimension> dimensions = keys().boxes->dimensions();
  const PreparedRight::RankingKey ranked = ranking_key(inputs_.right, keep_);
  if (ranked.values.empty()) return std::nullopt;
  const auto found = std::ranges::find(dimensions, ranked.values[0].first, &Dimension::signature);
  return found == dimensions.end() ? std::nullopt : std::optional<size_t>(found - dimensions.begin());
}

ArrangementPtr PickSearches::arrange_by_rank(bool best_last) {
  const Phase phase("index");
  const std::shared_ptr<const RightKeys>& right = keys().keys;
  const std::string order = text_of(ranking_key(inputs_.right, keep_));
  return inputs_.prepared->ranked_arrangements.get({keys().keys_signature, order}, [&] {
    const std::shared_ptr<const Ranking> ranking = ranking_for(inputs_, keep_);
    return std::make_shared<Arrangement>(right,
                                         right->sorted({ranking->ranks.data()}, right->rows, best_last));
  });
}

std::optional<PickPlan> PickSearches::at_run_ends() {
  const std::vector<Dimension> dimensions = find_dimensions(conditions_.comparisons);
  if (!are_ranges(dimensions)) return std::nullopt;
  // Several dimensions, or one that is not sorted by, seldom ascend together unless they do as they stand.
  const bool seems_ordered = dimensions.empty() || seems_mergeable(*keys().keys, dimensions);
  if (!seems_ordered && dimensions.size() > 1) return std::nullopt;
  const std::optional<size_t> ranked = dimension_ranked_first();
  const std::shared_ptr<const Ranking> ranking = keep_.with_ties ? ranking_for(inputs_, keep_) : nullptr;

  bool best_last = keep_.prefers_later_rows();
  std::shared_ptr<const RightIndex> index;
  if (!keep_.ranks_by_value() && seems_ordered) {
    index = run_index(keys(), arrangement_for(inputs_, keys(), std::nullopt), "row");
  } else if (keep_.rule == Rule::any || (ranked && keep_.ranks_by_one_value())) {
    const size_t dimension = ranked.value_or(0);
    index = run_index(keys(), arrangement_for(inputs_, keys(), dimension), std::to_string(dimension));
  } else if (ranked || dimensions.empty()) {
    const PreparedRight::RankingKey key = ranking_key(inputs_.right, keep_);
    best_last = ranked && key.values[0].second;
    index = run_index(keys(), arrange_by_rank(best_last), text_of(key));
  }
  if (!index) return std::nullopt;
  return plan_of(Way::run_ends,
                 make_run_end_search({make_index_prober(keys().boxes, index), best_last, ranking}));
}

std::optional<PickPlan> PickSearches::around_neighbours() {
  const Expr &value = keep_.nearest_value(Side::left), &target = keep_.nearest_value(Side::right);
  const SplitConditions place =
      split_conditions({.on = {Expr::compare(target, Op::le, value)}}, inputs_.left, inputs_.right);
  if (!place.residual.empty() || place.comparisons.size() != 1) return std::nullopt;
  const Comparison& up_to_value = place.comparisons[0];
  if (up_to_value.only_side || up_to_value.op != Op::le ||
      up_to_value.subject->signature != Binder(inputs_.left, inputs_.right).bind(target).signature)
    return std::nullopt;

  // The right value is a dimension of the keys, whether or not a condition bounds it.
  std::vector<Comparison> comparisons = conditions_.comparisons;
  comparisons.push_back(up_to_value);
  if (find_dimensions(comparisons).size() != 1) return std::nullopt;
  std::optional<Distance> distance = find_distance(keep_, inputs_.left, inputs_.right);
  if (!distance) return std::nullopt;
  const IndexedPlan keys = bind_comparisons(inputs_, std::move(comparisons));

  RunNeighbours neighbours{.rows = arrangement_for(inputs_, keys, 0), .distance = std::move(*distance)};
  neighbours.index = std::static_pointer_cast<const RunIndex>(run_index(keys, neighbours.rows, "0"));
  neighbours.boxes = std::make_shared<LeftBoxes>(
      conditions_.comparisons, find_dimensions(conditions_.comparisons), keys.keys, inputs_.left.rows);
  neighbours.places = keys.keys->axes[0]->locator(up_to_value);
  const ValuesPtr& right_values = neighbours.distance.right[0];
  neighbours.right_values = inputs_.prepared->coordinates.get(right_values->identity(), [&] {
    return std::make_shared<CoordinateColumn>(right_values, inputs_.right.rows);
  });
  return plan_of(Way::neighbours, make_neighbour_search(std::move(neighbours)));
}

std::optional<PickPlan> PickSearches::in_tree() {
  TreePicks picks{.distance = find_distance(keep_, inputs_.left, inputs_.right)};
  if (keep_.ranks_both_sides() && !picks.distance) return std::nullopt;
  StoredParts& right_parts = inputs_.prepared->stored_parts;
  Keep ranked = picks.distance ? after_distance(keep_) : keep_;
  if (!ranked.columns(Side::left).empty()) {
    ranked = {Rule::first};
    picks.tie_breaker = std::make_shared<PairOrder>(keep_, inputs_.left, inputs_.right, right_parts);
  }
  if (has_residual()) {
    const Binder binder(inputs_.left, inputs_.right, inputs_.conditions.nulls_equal);
    const Values residual = binder.bind_condition(Expr::all_of(conditions_.residual));
    picks.residual = share(PairValues(residual, &right_parts).values());
  }
  picks.boxes = keys().boxes;

  std::string order = text_of(ranking_key(inputs_.right, ranked));
  for (const ValuesPtr& coordinate : picks.distance ? picks.distance->right : std::vector<ValuesPtr>())
    order += fmt::format(" at {}:{}", coordinate->identity().size(), coordinate->identity());
  const Phase phase("index");
  picks.tree = inputs_.prepared->pick_trees.get({keys().keys_signature, order}, [&] {
    return std::make_shared<PickTree>(keys().keys, ranking_for(inputs_, ranked),
                                      picks.distance ? &*picks.distance : nullptr);
  });
  return plan_of(Way::tree, make_tree_search(std::move(picks)));
}

std::optional<PickPlan> PickSearches::at_random() {
  if (has_residual()) return std::nullopt;
  const std::span<const Dimension> dimensions = keys().boxes->dimensions();
  std::shared_ptr<const RightIndex> index;
  Way way = Way::draws_from_runs;
  if (dimensions.empty()) {
    index = run_index(keys(), arrangement_for(inputs_, keys(), std::nullopt), "row");
  } else if (dimensions.size() == 1 && are_ranges(dimensions)) {
    index = run_index(keys(), arrangement_for(inputs_, keys(), 0), "0");
  } else {
    way = Way::draws_from_tree;
    // The keys of texts under `!=` are in no particular order.
    std::vector<size_t> split;
    for (size_t d = 0; d < dimensions.size(); ++d) {
      const Values& subject = *keys().comparisons[dimensions[d].comparisons[0]].subject;
      if (dimensions[d].is_range() || subject.domain != Domain::text) split.push_back(d);
    }
    const Phase phase("index");
    index = inputs_.prepared->pick_indexes.get({keys().keys_signature, "repeatable tree"},
                                               [&] { return make_repeatable_tree(keys().keys, split); });
  }
  return plan_of(way, make_random_search(make_index_prober(keys().boxes, std::move(index))));
}

}  // namespace condjoin
