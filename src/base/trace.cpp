#include "base/trace.hpp"

#include <algorithm>
#include <utility>

#include "base/thread_state.hpp"

namespace condjoin {

Phase::Phase(const char* name)
    : trace_(thread_state.trace), outer_(trace_ ? trace_->switch_to(name) : nullptr) {}

const char* Trace::switch_to(const char* phase) {
  const auto now = std::chrono::steady_clock::now();
  const auto entry = [&](const char* name) {
    return std::ranges::find_if(phase_seconds, [=](const auto& known) { return known.first == name; });
  };
  if (phase_) entry(phase_)->second += std::chrono::duration<double>(now - since_).count();
  if (phase && entry(phase) == phase_seconds.end()) phase_seconds.emplace_back(phase, 0);
  since_ = now;
  return std::exchange(phase_, phase);
}

}  // namespace condjoin
