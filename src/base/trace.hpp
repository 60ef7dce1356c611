// Times the phases of a join, for explain.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace condjoin {

class Trace {
 public:
  // In order of first use. A phase inside another is not counted twice.
  std::vector<std::pair<std::string, double>> phase_seconds;
  // What happened that the plan did not say, a line each.
  std::vector<std::string> notes;

 private:
  friend class Phase;
  // Charges the time since the last switch to the running phase, and returns that phase.
  const char* switch_to(const char* phase);

  const char* phase_ = nullptr;
  std::chrono::steady_clock::time_point since_;
};

// Charges the time while it lives to `name`, if the enclosing Context::run has a trace.
class Phase {
 public:
  explicit Phase(const char* name);
  ~Phase() {
    if (trace_) trace_->switch_to(outer_);
  }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

 private:
  Trace* trace_;
  const char* outer_;
};

}  // namespace condjoin
