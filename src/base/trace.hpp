#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace condjoin {

// Times the phases of the work started on this thread while it lives, for explain.
class Trace {
 public:
  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Null if nothing is listening.
  static Trace* current();

  // In order of first use. A phase inside another is not counted twice.
  std::vector<std::pair<std::string, double>> phase_seconds;

 private:
  friend class Phase;
  // Charges the time since the last switch to the running phase, and returns that phase.
  const char* switch_to(const char* phase);

  Trace* outer_;
  const char* phase_ = nullptr;
  std::chrono::steady_clock::time_point since_;
};

class Phase {
 public:
  explicit Phase(const char* name)
      : trace_(Trace::current()), outer_(trace_ ? trace_->switch_to(name) : nullptr) {}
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
