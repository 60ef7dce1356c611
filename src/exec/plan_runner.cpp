#include "exec/plan_runner.hpp"

#include "aggregate/match_folds.hpp"
#include "base/trace.hpp"
#include "exec/swapped_prober.hpp"
#include "plan/describe.hpp"
#include "plan/index_builder.hpp"
#include "plan/index_planner.hpp"
#include "plan/planner.hpp"

namespace condjoin {

Goal PlanRunner::goal() const {
  if (const auto* swapped = std::get_if<SwappedPlan>(&plan_.method)) return swapped->goal;
  return std::get<IndexedPlan>(plan_.method).path().goal;
}

std::shared_ptr<const Prober> PlanRunner::open() {
  if (prober_) return prober_;
  if (const auto* swapped = std::get_if<SwappedPlan>(&plan_.method)) {
    prober_ = open_swapped(*swapped, plan_.inputs.left.rows, context_);
    if (prober_) return prober_;
    JoinInputs inputs = plan_.inputs;
    const Need need = plan_.need;
    plan_ = {};
    plan_ = plan_indexed(std::move(inputs), need, context_);
    note_change("the swapped join found too many pairs to hold");
  }
  const auto& indexed = std::get<IndexedPlan>(plan_.method);
  if (indexed.path().strategy == Strategy::sweep) return nullptr;
  const std::optional<double> rows = test_budget(indexed);
  budget_ = rows ? std::make_shared<TestBudget>(*rows) : nullptr;
  prober_ = open_indexed(plan_, budget_);
  return prober_;
}

void PlanRunner::change_path() {
  prober_.reset();
  budget_.reset();
  fall_back(std::get<IndexedPlan>(plan_.method));
  note_change("far more rows had to be tested than the sample showed");
}

void PlanRunner::feed(const Prober* prober, std::span<Fold* const> folds) const {
  if (prober) return fold_probed(*prober, folds);
  fold_swept(*std::get<IndexedPlan>(plan_.method).boxes, folds);
}

void PlanRunner::note_change(std::string_view why) const {
  if (!context_.trace) return;
  std::vector<std::string>& notes = context_.trace->notes;
  notes.push_back("changed while running, because " + std::string(why) + ":");
  for (const std::string& line : describe(plan_)) notes.push_back("  " + line);
}

Buffer<uint32_t> count_matches(JoinInputs inputs, const Context& context) {
  const size_t rows = inputs.left.rows;
  PlanRunner runner(plan_join(std::move(inputs), {Need::Purpose::folds}, context), context);
  return runner.fold([&] { return std::make_unique<MatchCounts>(rows); })->finish();
}

}  // namespace condjoin
