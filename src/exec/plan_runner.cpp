#include "exec/plan_runner.hpp"

#include "aggregate/match_folds.hpp"
#include "base/trace.hpp"
#include "exec/residual_prober.hpp"
#include "exec/swapped_prober.hpp"
#include "exec/union_join.hpp"
#include "plan/describe.hpp"
#include "plan/index_builder.hpp"
#include "plan/index_planner.hpp"
#include "plan/planner.hpp"

namespace condjoin {

Goal PlanRunner::goal() const {
  if (std::holds_alternative<UnionPlan>(plan_.method)) return Goal::all;
  if (std::holds_alternative<ResidualPlan>(plan_.method))
    return plan_.need.purpose == Need::Purpose::any ? Goal::first : Goal::all;
  if (const auto* swapped = std::get_if<SwappedPlan>(&plan_.method)) return swapped->goal;
  return std::get<IndexedPlan>(plan_.method).path().goal;
}

std::shared_ptr<const Prober> PlanRunner::open() {
  if (budget_) budget_->renew();
  if (prober_) return prober_;
  if (const auto* residual = std::get_if<ResidualPlan>(&plan_.method))
    return prober_ = open_residual(plan_, open_parts({&residual->candidates, 1})[0]);
  if (const auto* either = std::get_if<UnionPlan>(&plan_.method))
    return prober_ = open_union(plan_, open_parts(either->branches));
  if (const auto* swapped = std::get_if<SwappedPlan>(&plan_.method)) {
    prober_ = open_swapped(*swapped, plan_.inputs.left.rows, context_);
    if (prober_) return prober_;
    JoinInputs inputs = plan_.inputs;
    const Need need = plan_.need;
    plan_ = {};
    plan_ = plan_indexed(std::move(inputs), need, context_);
    note_change(plan_, context_, "the swapped join found too many pairs to hold");
  }
  const auto& indexed = std::get<IndexedPlan>(plan_.method);
  if (indexed.path().strategy == Strategy::sweep) return nullptr;
  const std::optional<double> rows = test_budget(indexed);
  budget_ = rows ? std::make_shared<TestBudget>(*rows) : nullptr;
  prober_ = open_indexed(plan_, budget_);
  return prober_;
}

std::vector<std::shared_ptr<const Prober>> PlanRunner::open_parts(std::span<const JoinPlanPtr> plans) {
  for (const JoinPlanPtr& plan : plans.subspan(parts_.size())) parts_.emplace_back(*plan, context_);
  std::vector<std::shared_ptr<const Prober>> probers;
  probers.reserve(parts_.size());
  for (PlanRunner& part : parts_) probers.push_back(part.open());
  return probers;
}

void PlanRunner::lift_budgets() {
  if (budget_) budget_->lift();
  for (PlanRunner& part : parts_) part.lift_budgets();
}

// It is not known which part ran out, so all that have a budget change.
void PlanRunner::change_path() {
  for (PlanRunner& part : parts_) part.change_path();
  if (budget_ || !parts_.empty()) prober_.reset();
  if (!budget_) return;
  budget_.reset();
  fall_back(std::get<IndexedPlan>(plan_.method));
  note_change(plan_, context_, "far more rows had to be tested than the sample showed");
}

void PlanRunner::feed(const Prober* prober, std::span<Fold* const> folds) const {
  if (prober) return fold_probed(*prober, folds);
  fold_swept(*std::get<IndexedPlan>(plan_.method).boxes, folds);
}

void note_change(const JoinPlan& plan, const Context& context, std::string_view why) {
  if (!context.trace) return;
  std::vector<std::string>& notes = context.trace->notes;
  notes.push_back("changed while running, because " + std::string(why) + ":");
  for (const std::string& line : describe(plan)) notes.push_back("  " + line);
}

Buffer<uint32_t> count_matches(JoinInputs inputs, const Context& context) {
  const size_t rows = inputs.left.rows;
  PlanRunner runner(plan_join(std::move(inputs), {Need::Purpose::folds}, context), context);
  if (std::optional<Buffer<uint32_t>> counts = count_union(runner.plan(), context)) return std::move(*counts);
  return runner.fold([&] { return std::make_unique<MatchCounts>(rows); })->finish();
}

}  // namespace condjoin
