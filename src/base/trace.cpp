#include "base/trace.hpp"

#include <algorithm>
#include <utility>

namespace condjoin {
namespace {
thread_local Trace* listening = nullptr;
}

Trace::Trace() : outer_(std::exchange(listening, this)) {}
Trace::~Trace() { listening = outer_; }
Trace* Trace::current() { return listening; }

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
