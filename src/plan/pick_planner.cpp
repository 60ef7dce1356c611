#include "plan/pick_planner.hpp"

#include "keys/distances.hpp"
#include "plan/index_planner.hpp"
#include "plan/pick_searches.hpp"
#include "plan/planner.hpp"

namespace condjoin {
namespace {

using Rule = Keep::Rule;

// Searching a tree for a left row, and putting a right row in it, cost as much as visiting this many pairs.
constexpr double kVisitsPerSearch = 8;
constexpr double kVisitsPerIndexedRow = 4;
// Visiting gives way to the tree once it has met this many times as many pairs as would have paid.
constexpr double kToleratedError = 4;
// With this many right rows for each left row, a swapped plan may need no index of the right side at all.
constexpr size_t kLopsidedRatio = 8;
constexpr size_t kLeastLopsidedRows = 20'000;
// A tree tests an `or` on its candidates. That pays only if a union would find at least one in this many.
constexpr double kMostCandidatesPerMatch = 16;

class PickPlanner {
 public:
  PickPlanner(const JoinInputs& inputs, const Keep& keep, const Context& context, bool has_many_matches)
      : inputs_(inputs),
        keep_(keep),
        context_(context),
        has_many_matches_(has_many_matches),
        searches_(inputs, keep),
        forced_(forced_strategy(context)) {}

  std::optional<PickPlan> plan() {
    if (keep_.rule == Rule::random) return or_visit(searches_.at_random());
    if (is_lopsided()) {
      if (suits_one_match_strategies()) return std::nullopt;
      if (are_few(estimate_pairs(*pairs()))) return visit_few();
    }
    if (!forced_ || forced_ == Strategy::merge || forced_ == Strategy::sorted) {
      if (std::optional<PickPlan> plan = searches_.in_runs()) return plan;
    }
    if (suits_one_match_strategies()) return std::nullopt;
    if (forced_) return or_visit(forced_ == Strategy::tree ? searches_.in_tree() : std::nullopt);
    if (keep_.ranks_both_sides() && !find_distance(keep_, inputs_.left, inputs_.right)) return visit();
    return choose_by_sample();
  }

 private:
  // They rank by any right values, and find the nearest as the better of two such matches.
  bool suits_one_match_strategies() const {
    return keep_.keeps_at_most_one() && keep_.reuses_rows &&
           (keep_.rule == Rule::nearest || !keep_.ranks_both_sides());
  }

  bool is_lopsided() const {
    return !forced_ && !inputs_.prepared->reused &&
           inputs_.right.rows >= std::max(kLeastLopsidedRows, kLopsidedRatio * inputs_.left.rows);
  }

  PickPlan choose_by_sample() {
    searches_.keys();
    JoinInputs loose = inputs_;
    loose.finds_candidates = true;
    const double candidates = sample_matches_per_row(loose) * static_cast<double>(inputs_.left.rows);
    const double matches = searches_.has_residual() ? estimate_pairs(*pairs()) : candidates;
    if (searches_.has_residual() && matches * kMostCandidatesPerMatch < candidates) return visit();
    return are_few(matches) ? visit_few() : or_visit(searches_.in_tree());
  }

  // The pairs that can be visited for the price of a tree.
  double affordable_pairs() const {
    return kVisitsPerSearch * static_cast<double>(inputs_.left.rows) +
           (inputs_.prepared->reused ? 0 : kVisitsPerIndexedRow * static_cast<double>(inputs_.right.rows));
  }

  bool are_few(double pairs) const { return !has_many_matches_ && pairs <= affordable_pairs(); }

  const JoinPlanPtr& pairs() {
    if (!pairs_)
      pairs_ = std::make_shared<JoinPlan>(plan_whole_right(inputs_, {Need::Purpose::pairs}, context_));
    return pairs_;
  }

  PickPlan visit() { return {.way = PickPlan::Way::visits, .pairs = pairs()}; }
  PickPlan or_visit(std::optional<PickPlan> plan) { return plan ? std::move(*plan) : visit(); }

  PickPlan visit_few() {
    PickPlan plan = visit();
    plan.most_visits = static_cast<uint64_t>(kToleratedError * affordable_pairs());
    return plan;
  }

  const JoinInputs& inputs_;
  const Keep& keep_;
  const Context& context_;
  bool has_many_matches_;
  PickSearches searches_;
  std::optional<Strategy> forced_;
  JoinPlanPtr pairs_;
};

// Throws the errors about the ranking's columns and types, whichever search is chosen later.
void check_ranking(const JoinInputs& inputs, const Keep& keep) {
  if (keep.rule == Rule::nearest) return require_distances(keep, inputs.left, inputs.right);
  const Binder binder(inputs.left, inputs.right);
  for (const RankedBy& each : keep.ranking) binder.bind_ordered(each.value);
}

}  // namespace

std::optional<JoinPlan> plan_picks(const JoinInputs& inputs, const Need& need, const Context& context,
                                   bool has_many_matches) {
  const Keep& keep = need.keep;
  if (keep.rule == Rule::all) return std::nullopt;
  const bool is_by_position = keep.ranking.empty() && keep.rule != Rule::random;
  if (keep.keeps_at_most_one() && keep.reuses_rows && (is_by_position || keep.ranks_by_one_value()))
    return std::nullopt;
  check_ranking(inputs, keep);
  std::optional<PickPlan> method = PickPlanner(inputs, keep, context, has_many_matches).plan();
  if (!method) return std::nullopt;
  const Estimates estimates = method->pairs ? method->pairs->estimates : Estimates();
  return JoinPlan{inputs, need, std::move(*method), estimates};
}

double estimate_kept(const JoinPlan& plan) {
  const Keep& keep = plan.need.keep;
  const double kept = std::min(estimate_pairs(plan),
                               static_cast<double>(keep.count) * static_cast<double>(plan.inputs.left.rows));
  return keep.reuses_rows ? kept : std::min(kept, static_cast<double>(plan.inputs.right.rows));
}

}  // namespace condjoin
