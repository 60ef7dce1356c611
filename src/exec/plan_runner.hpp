// Runs one plan: builds its index, and feeds its matches to a sink.
//
// A plan rests on estimates, so the runner watches two of them: the pairs that a swapped plan finds, and the
// rows that an index tests. When one passes its budget, the runner changes the plan and starts the sink
// again. The budgets are about what the other plan costs, so at most half the work is lost.
#pragma once

#include "aggregate/fold.hpp"
#include "plan/join_plan.hpp"

namespace condjoin {

class PlanRunner {
 public:
  // `context` must outlive the runner.
  PlanRunner(JoinPlan plan, const Context& context) : plan_(std::move(plan)), context_(context) {}

  const JoinPlan& plan() const { return plan_; }
  const Context& context() const { return context_; }

  // Returns sink(prober). The plan is indexed, swapped, a residual or a union. The prober is null for a
  // sweep, which a need for pairs never gets. The sink must start afresh each time that it is called.
  template <class Sink>
  auto run(const Sink& sink) {
    while (true) {
      try {
        auto result = sink(open());
        lift_budgets();
        return result;
      } catch (const OverBudget&) {
        change_path();
      }
    }
  }

  // Returns what make() returns, a pointer to something whose folds() have then been fed every match.
  template <class Make>
  auto fold(const Make& make) {
    return run([&](const std::shared_ptr<const Prober>& prober) {
      auto sink = make();
      feed(prober.get(), sink->folds());
      return sink;
    });
  }

  // The goal under which the prober of `run` gives the one match that the need wants. It is Goal::all if the
  // matches have to be folded.
  Goal goal() const;

 private:
  std::shared_ptr<const Prober> open();
  std::vector<std::shared_ptr<const Prober>> open_parts(std::span<const JoinPlanPtr> plans);
  void change_path();
  void lift_budgets();
  void feed(const Prober* prober, std::span<Fold* const> folds) const;

  JoinPlan plan_;
  const Context& context_;
  std::shared_ptr<const Prober> prober_;
  std::shared_ptr<TestBudget> budget_;
  // The runners of a residual's candidates, or of a union's branches.
  std::vector<PlanRunner> parts_;
};

// Tells the context's trace, if there is one, that `plan` has taken another's place.
void note_change(const JoinPlan& plan, const Context& context, std::string_view why);

// The matches of each left row.
Buffer<uint32_t> count_matches(JoinInputs inputs, const Context& context);

}  // namespace condjoin
