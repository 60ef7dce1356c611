// The cost model. Its constants are nanoseconds, measured with `python -m benchmarks shapes`. They depend
// neither on the machine nor on the thread count, so a plan, and with it the rounding of a float sum, is the
// same everywhere.
#include "plan/planner.hpp"

#include <atomic>
#include <cmath>

#include "index/kd_order.hpp"
#include "index/sweep.hpp"

namespace condjoin {
namespace {

using Purpose = Need::Purpose;

constexpr double kSortRow = 7;
constexpr double kPermuteKey = 1.2;
constexpr double kSearchLevel = 1.5;
constexpr double kCandidateRange = 4;
constexpr double kWorthSampling = 40'000;
// Sampling misses a share of passing rows this small, and splitting on a dimension that all rows pass is
// wasted.
constexpr double kNearlyAll = 0.999;

std::atomic<int> forced{-1};

// Of one right row, in `tests` dimensions.
double test_cost(const RightKeys& right, size_t tests) {
  return 0.012 + static_cast<double>(tests) * (right.keys.wide ? 0.04 : 0.02);
}

bool is_positional(Keep::Rule rule) { return rule == Keep::Rule::first || rule == Keep::Rule::last; }
bool wants_one(const Need& need) { return need.purpose == Purpose::any || need.purpose == Purpose::best; }

Plan scan_shape(const Need& need) {
  const Goal one = need.rule == Keep::Rule::last ? Goal::last : Goal::first;
  return {.goal = wants_one(need) ? one : Goal::all,
          .ranked = need.purpose == Purpose::best && !is_positional(need.rule)};
}

class CostModel {
 public:
  CostModel(const PlanInputs& inputs, const Need& need)
      : inputs_(inputs),
        right_(inputs.right),
        seen_(inputs.statistics),
        need_(need),
        dimensions_(right_.dimensions.size()),
        rows_(static_cast<double>(right_.live_rows())),
        group_(std::max(seen_.group / std::max(seen_.live, 1e-9), 1.0)),
        folds_(static_cast<double>(need.purpose == Purpose::best ? 1 : need.value_folds)) {}

  std::vector<Plan> all_plans() {
    scan();
    for (size_t d = 0; d < dimensions_; ++d) sorted(d);
    for (size_t d = 0; d < seen_.passing_both.size(); ++d) {
      for (size_t e = 0; e < seen_.passing_both.size(); ++e) {
        if (d != e && right_.dimensions[d].is_one_sided() && right_.dimensions[e].is_one_sided())
          interval(d, e);
      }
    }
    if (dimensions_ >= 1) tree();
    if (dimensions_ >= 2 && need_.purpose != Purpose::pairs && need_.purpose != Purpose::compact) sweep();
    return std::move(plans_);
  }

 private:
  void add(Plan plan, double build, double row) {
    // Folds build their summaries on every call.
    const double summaries = plan.goal == Goal::all && plan.strategy != Strategy::sweep
                                 ? std::min(2.5 * rows_, left_rows() * seen_.matches) * folds_
                                 : 0;
    plan.build_cost = build;
    plan.row_cost = row + 2;
    plan.matches_per_row = seen_.matches;
    plan.live = seen_.live;
    plan.cost = build * (plan.strategy == Strategy::sweep ? 1 : inputs_.build_share(plan)) + summaries +
                left_rows() * plan.row_cost;
    plans_.push_back(std::move(plan));
  }

  double left_rows() const { return static_cast<double>(inputs_.left_rows); }
  double sorted_build() const { return rows_ * (kSortRow + kPermuteKey * static_cast<double>(dimensions_)); }
  double search() const { return kSearchLevel * (1 + std::log2(group_) / 4) * (right_.keys.wide ? 1.3 : 1); }
  double tests(double rows, size_t dimensions) const {
    return dimensions == 0 ? 0 : seen_.live * kCandidateRange + rows * test_cost(right_, dimensions);
  }

  // What the sink spends on a left row whose matches come as `runs` runs, or as `in_words` bits of words that
  // span `spanned` rows.
  double sink(double runs, double in_words, double spanned, bool ascending) const {
    const double words = std::min(in_words, 1 + spanned / 64), matches = seen_.matches;
    const double listing =
        matches * (ascending ? 0.2 : std::min(1 + matches / 16, 1.2 + std::log2(1 + matches) / 8));
    if (need_.purpose == Purpose::pairs) return 3 * (words + runs) + listing;
    if (need_.purpose == Purpose::compact) return 3 * (words + runs) + (in_words == 0 ? 0 : listing / 2);
    const double run = runs == 0 ? 0 : std::min(matches / runs, 12 + 2 * std::log2(1 + matches / runs));
    return words + runs + folds_ * (3 * words + 0.9 * in_words + runs * (2 + run));
  }

  void scan() {
    Plan plan = scan_shape(need_);
    const double build =
        plan.ranked || !right_.groups.empty() ? sorted_build() - rows_ * (plan.ranked ? 0 : 2) : 0.2 * rows_;
    if (plan.goal != Goal::all) return add(plan, build, tests(seen_.until_match, dimensions_));
    const bool whole = dimensions_ == 0;
    add(plan, build,
        tests(seen_.group, dimensions_) + sink(whole, whole ? 0 : seen_.matches, seen_.group, true));
  }

  void sorted(size_t d) {
    Plan plan{Strategy::sorted, {d}};
    const Dimension& dimension = right_.dimensions[d];
    const double searches = search() * (dimension.is_one_sided() ? 1 : 2);
    if (need_.purpose == Purpose::any || need_.ranks_by(dimension)) {
      plan.goal = need_.rule == Keep::Rule::largest ? Goal::last : Goal::first;
      // The sample is in the order of this dimension only if it is the one ranked by.
      const double tested = need_.ranks_by(dimension) ? seen_.passing_until_match[d]
                                                      : std::max(seen_.passing_until_match[d],
                                                                 (seen_.passing[d] - seen_.matches) / 2);
      return add(plan, sorted_build(), searches + tests(tested, dimensions_ - 1));
    }
    const bool whole = dimensions_ == 1;
    const double runs = whole ? 1 + (dimension.shape == Shape::all_but_one) : 0;
    add(plan, sorted_build(),
        searches + tests(seen_.passing[d], dimensions_ - 1) +
            sink(runs, whole ? 0 : seen_.matches, seen_.passing[d], false));
  }

  void interval(size_t sorted, size_t reach) {
    const bool exists = need_.purpose == Purpose::any, envelope_decides = exists && dimensions_ == 2;
    Plan plan{Strategy::interval, {sorted, reach}, exists ? Goal::first : Goal::all};
    plan.layered = !envelope_decides;
    plan.step_cost = plan.layered ? test_cost(right_, dimensions_ - 1) : 0;
    plan.steps =
        envelope_decides ? 16 : std::min(seen_.passing[sorted], 24 + 4 * seen_.passing_both[sorted][reach]);
    const double row = search() + 2 * kSearchLevel + tests(plan.steps, dimensions_ - 1) +
                       (exists ? 0 : sink(0, seen_.matches, plan.steps, false));
    // Where it is all the same, starts are sorted and not ends, as the tables of intervals often are already.
    add(plan, sorted_build() + rows_ * (plan.layered ? 2.5 : 1),
        row + (right_.dimensions[sorted].shape == Shape::from ? 0.01 : 0));
  }

  // A face of the box cuts L^(1 - 1/k) of L leaves in k dimensions, if it is as large as the whole space.
  void tree() {
    Plan plan{Strategy::tree, {}, wants_one(need_) ? Goal::first : Goal::all, need_.purpose == Purpose::best};
    for (size_t d = 0; d < dimensions_; ++d) {
      if (seen_.passing[d] < kNearlyAll * seen_.group || right_.dimensions[d].shape == Shape::all_but_one)
        plan.dimensions.push_back(d);
    }
    if (plan.dimensions.empty()) plan.dimensions.push_back(0);
    const double leaves = 1 + group_ / kLeafRows, k = static_cast<double>(plan.dimensions.size()),
                 depth = 1 + std::log2(leaves) / 4;
    double faces = 0;
    for (const size_t d : plan.dimensions)
      faces += seen_.passing_others[d] / group_ * (right_.dimensions[d].shape == Shape::between ? 2 : 1);
    const double near_matches = 8 * k * std::pow(1 + seen_.matches / kLeafRows, 1 - 1 / k);
    const double border = std::min({leaves, 1.5 + faces * std::pow(leaves, 1 - 1 / k), near_matches});
    const double visit = 4 + kLeafRows * test_cost(right_, dimensions_) * 2, descent = depth * (7 + visit);
    const double build = rows_ * (4 + 2.2 * std::log2(leaves) + 1.6 * static_cast<double>(dimensions_));
    if (plan.goal != Goal::all) {
      const double opened =
          std::min(border, plan.ranked ? 2 * k : 1) * seen_.matched + border * (1 - seen_.matched);
      plan.steps = seen_.live * (depth + opened);
      plan.step_cost = (plan.ranked ? 3 : 1.5) * visit;
      return add(plan, build, seen_.live * (descent * (plan.ranked ? 1.5 : 1) + 1.5 * opened * visit));
    }
    plan.steps = seen_.live * (depth + 2 * border);
    plan.step_cost = 0.5 * visit;
    const double in_words = std::min(seen_.matches, border * kLeafRows / 2),
                 runs = seen_.matches > in_words ? border / 2 : 0;
    add(plan, build,
        seen_.live * (descent + 0.9 * border * visit) + sink(runs, in_words, border * 64, false));
  }

  void sweep() {
    const SweepRoles roles(right_.dimensions);
    const auto differs = [&](size_t d) { return right_.dimensions[d].shape == Shape::all_but_one; };
    const double levels = std::max(1.0, std::log2(group_ / 64));
    double rounds = 1, halvings = 0;
    for (const size_t d : roles.halved) {
      const double distinct = seen_.group / std::max(seen_.group - seen_.passing[d], 1.0);
      const double depth = differs(d) ? std::min(levels, 1 + std::log2(std::max(distinct, 1.0))) : levels;
      halvings += rounds * depth;
      rounds *= 1 + depth;
    }
    const double passes = (roles.time && differs(*roles.time) ? 2 : 1) * (differs(roles.slots) ? 1.4 : 1);
    const double each = rounds * passes * std::log2(group_ + 1) * (0.45 + 0.7 * folds_) + 16 * halvings;
    add({Strategy::sweep}, rows_ * (2 * kSortRow + 6 + each),
        3 * search() + kSortRow + 6 + seen_.live * each);
  }

  const PlanInputs& inputs_;
  const RightKeys& right_;
  const Statistics& seen_;
  const Need& need_;
  size_t dimensions_;
  double rows_, group_, folds_;
  std::vector<Plan> plans_;
};

}  // namespace

void force_strategy(std::optional<Strategy> strategy) {
  forced = strategy ? static_cast<int>(*strategy) : -1;
}

std::optional<Strategy> forced_strategy() {
  const int value = forced;
  return value < 0 ? std::nullopt : std::optional(static_cast<Strategy>(value));
}

std::vector<Plan> rank_plans(const PlanInputs& inputs, const Need& need) {
  std::vector<Plan> plans = CostModel(inputs, need).all_plans();
  std::ranges::stable_sort(plans, {}, [wanted = forced_strategy()](const Plan& plan) {
    return std::pair(plan.strategy != wanted, plan.cost);
  });
  return plans;
}

std::optional<Plan> plan_without_sample(const RightKeys& right, size_t left_rows, const Need& need,
                                        bool reused) {
  Plan plan = scan_shape(need);
  plan.row_cost = static_cast<double>(right.live_rows()) *
                  (test_cost(right, right.dimensions.size()) + static_cast<double>(need.value_folds));
  plan.cost = plan.row_cost * static_cast<double>(left_rows);
  const bool small = plan.cost < (reused ? kWorthSampling / 16 : kWorthSampling);
  return small && !forced_strategy() ? std::optional(plan) : std::nullopt;
}

}  // namespace condjoin
