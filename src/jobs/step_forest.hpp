// The steps of one pass of a job, as trees whose roots read the sources.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "jobs/step.hpp"
#include "jobs/step_plan.hpp"

namespace condjoin {

// Chains of steps, which share whatever they have in common from the start.
class StepForest {
 public:
  using Chain = std::vector<Step*>;

  template <class Make>
  Chain add(std::span<const PlannedStep> plan, StepPtr last, const Make& make) {
    Chain chain;
    for (const PlannedStep& planned : plan) {
      Step*& step = known_[{chain.empty() ? nullptr : chain.back(), planned.signature}];
      if (!step) step = adopt(make(planned), chain);
      chain.push_back(step);
    }
    chain.push_back(adopt(std::move(last), chain));
    return chain;
  }

  // A step is made after the one that it follows, so it has all its batches when its turn comes.
  void run() const {
    for (const StepPtr& step : steps_) step->finish();
  }

  static Report report_of(const Chain& chain) {
    Report report;
    for (const Step* step : chain) step->add_to(report);
    return report;
  }

 private:
  Step* adopt(StepPtr step, const Chain& before) {
    if (!before.empty()) before.back()->followers.push_back(step.get());
    return steps_.emplace_back(std::move(step)).get();
  }

  std::vector<StepPtr> steps_;
  std::map<std::pair<const Step*, std::string>, Step*> known_;
};

}  // namespace condjoin
