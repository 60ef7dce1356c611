#include "plan/residual_planner.hpp"

#include "plan/costs.hpp"
#include "plan/index_planner.hpp"
#include "plan/planner.hpp"
#include "plan/sorted_equality.hpp"
#include "plan/swap_planner.hpp"

namespace condjoin {
namespace {

// Each branch is a pass over both tables. This many serve a rule table with six wildcards.
constexpr size_t kMostBranches = 64;
// A branch costs a left row about as much as testing this many pairs does.
constexpr size_t kPairsWorthBranch = 8;

using Conjunction = std::vector<Expr>;

// Distributes `and` over `or`, towards disjunctive normal form, as far as an index gains by it.
class Brancher {
 public:
  explicit Brancher(const JoinInputs& inputs) : inputs_(inputs) {}

  // Conjunctions whose union is `parts`, and at most `most` of them.
  std::vector<Conjunction> branches_of(const Conjunction& parts, size_t most) const {
    for (size_t i = 0; i < parts.size(); ++i) {
      const std::vector<Expr> choices = choices_of(parts[i]);
      if (choices.size() < 2 || choices.size() > most) continue;
      std::vector<Conjunction> branches;
      for (const Expr& choice : choices) {
        Conjunction branch = parts;
        const Conjunction added = choice.conjuncts();
        branch.insert(branch.erase(branch.begin() + static_cast<ptrdiff_t>(i)), added.begin(), added.end());
        if (branch.size() >= kMaxConditions) return {parts};
        std::ranges::move(branches_of(branch, most / choices.size()), std::back_inserter(branches));
      }
      return branches;
    }
    return {parts};
  }

 private:
  // The parts of an `or`, with those on one side kept together. None unless each can be indexed.
  std::vector<Expr> choices_of(const Expr& condition) const {
    if (!condition.is_call(syntax::kOr) || !condition.reads_both()) return {};
    std::vector<Expr> choices, on_left, on_right;
    for (const Expr& part : condition.disjuncts()) {
      if (part.reads_both() && !is_indexed(part)) return {};
      (part.reads_both() ? choices : part.reads(Side::right) ? on_right : on_left).push_back(part);
    }
    if (!on_left.empty()) choices.push_back(Expr::any_of(on_left));
    if (!on_right.empty()) choices.push_back(Expr::any_of(on_right));
    return choices;
  }

  // Whether the keys settle the choice or narrow it, at once or after more branching.
  bool is_indexed(const Expr& choice) const {
    const Conditions alone{.on = choice.conjuncts(), .nulls_equal = inputs_.conditions.nulls_equal};
    if (alone.on.size() >= kMaxConditions) return false;
    const SplitConditions split = split_conditions(alone, inputs_.left, inputs_.right);
    return split.residual.empty() ||
           std::ranges::any_of(split.comparisons, [](const Comparison& each) { return !each.only_side; }) ||
           std::ranges::any_of(split.residual, [&](const Expr& part) { return !choices_of(part).empty(); });
  }

  const JoinInputs& inputs_;
};

// Adds a plan's cost and pairs, and the cost of one more look at each pair.
void add_estimates(const JoinPlan& part, bool visits_pairs, Estimates& total) {
  const double pairs = estimate_pairs(part);
  total.cost += part.estimates.cost + (visits_pairs ? cost::kVisitPair * pairs : 0);
  total.matches_per_row = total.matches_per_row.value_or(0) +
                          pairs / static_cast<double>(std::max<size_t>(part.inputs.left.rows, 1));
}

JoinPlan plan_residual(const JoinInputs& inputs, std::vector<Expr> residual, const Need& need,
                       const Context& context) {
  JoinInputs loose = inputs;
  loose.finds_candidates = true;
  // Any candidate may fail the residual, so all of them are needed, even for one match.
  const Need all{need.purpose == Need::Purpose::pairs ? Need::Purpose::pairs : Need::Purpose::compact};
  const JoinPlanPtr candidates = share(plan_keys_alone(std::move(loose), all, context));
  Estimates estimates{.live = candidates->estimates.live};
  add_estimates(*candidates, true, estimates);
  return {inputs, need, ResidualPlan{candidates, std::move(residual)}, estimates};
}

// If the equalities outside an `or` leave no row more than a few candidates, testing those costs less than a
// join for each branch.
std::optional<JoinPlan> plan_within_small_groups(const JoinInputs& inputs, const SplitConditions& split,
                                                 size_t branches, const Need& need, const Context& context) {
  if (std::ranges::none_of(split.comparisons, is_group_key)) return std::nullopt;
  JoinPlan plan = plan_residual(inputs, split.residual, need, context);
  const JoinPlan* candidates = std::get<ResidualPlan>(plan.method).candidates.get();
  if (const auto* swapped = std::get_if<SwappedPlan>(&candidates->method)) candidates = swapped->inner.get();
  const Buffer<uint32_t>& starts = std::get<IndexedPlan>(candidates->method).keys->group_starts();
  const auto is_large = [&](uint32_t start, uint32_t next) {
    return next - start > kPairsWorthBranch * branches;
  };
  if (std::ranges::adjacent_find(starts, is_large) != starts.end()) return std::nullopt;
  return plan;
}

bool has_no_right_rows(const JoinPlan& plan) {
  const auto* indexed = std::get_if<IndexedPlan>(&plan.method);
  return indexed && indexed->keys->live_rows() == 0;
}

JoinPlan plan_union(const JoinInputs& inputs, std::span<const Conjunction> branches, const Need& need,
                    const Context& context) {
  const Need of_branch = need.wants_one() ? need : Need{Need::Purpose::compact};
  UnionPlan method;
  Estimates estimates;
  for (const Conjunction& branch : branches) {
    JoinInputs own = inputs;
    own.conditions.on = branch;
    own.conditions.by.clear();  // the branch has them as equalities
    std::vector<Expr> residual = split_conditions(own.conditions, own.left, own.right).residual;
    JoinPlan plan = residual.empty() ? plan_keys_alone(std::move(own), of_branch, context)
                                     : plan_residual(own, std::move(residual), of_branch, context);
    // A branch that can match nothing is left out, but a union keeps at least one.
    const bool is_last_chance = method.branches.empty() && &branch == &branches.back();
    if (has_no_right_rows(plan) && !is_last_chance) continue;
    add_estimates(plan, !need.wants_one(), estimates);
    method.branches.push_back(share(std::move(plan)));
  }
  return {inputs, need, std::move(method), estimates};
}

}  // namespace

JoinPlan plan_keys_alone(JoinInputs inputs, const Need& need, const Context& context) {
  if (std::optional<Conditions> range = forced_strategy(context) ? std::nullopt : equality_as_range(inputs)) {
    inputs.conditions = std::move(*range);
    return plan_indexed(std::move(inputs), need, context);
  }
  if (std::optional<JoinPlan> plan = plan_swapped(inputs, need, context)) return std::move(*plan);
  return plan_indexed(std::move(inputs), need, context);
}

std::optional<JoinPlan> plan_beyond_keys(const JoinInputs& inputs, const Need& need, const Context& context) {
  const Conditions& conditions = inputs.conditions;
  if (inputs.finds_candidates || std::ranges::all_of(conditions.on, is_plain_comparison)) return std::nullopt;
  const SplitConditions split = split_conditions(conditions, inputs.left, inputs.right);
  if (split.residual.empty()) return std::nullopt;
  const Conjunction parts = normalized(Expr::all_of(conditions.all()), conditions.nulls_equal).conjuncts();
  const std::vector<Conjunction> branches = Brancher(inputs).branches_of(parts, kMostBranches);
  if (branches.size() == 1) return plan_residual(inputs, split.residual, need, context);
  if (auto plan = plan_within_small_groups(inputs, split, branches.size(), need, context)) return plan;
  return plan_union(inputs, branches, need, context);
}

}  // namespace condjoin
