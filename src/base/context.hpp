// What one call into the engine may use, and how it talks to its caller. Operators are handed a Context;
// kernels are not, and their parallel loops find it through Context::run.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "condjoin/error.hpp"

namespace condjoin {

class Trace;

struct Context {
  // 0 means as many as the enclosing run has, or default_threads() if there is none.
  size_t threads = 0;
  // Called every 40 ms or so on the thread that called run(). It throws to stop the work.
  std::function<void()> poll;
  // May be empty.
  std::function<void(const Warning&)> warn;
  // In bytes.
  std::optional<size_t> memory_limit;
  // For tests and benchmarks: the name of a strategy to use wherever it can serve. Usually empty.
  std::string forced_strategy;
  // Where phases are timed, if anywhere.
  Trace* trace = nullptr;

  // Returns work(), whose parallel loops use this context's threads, poll and trace. Those that are unset
  // come from the enclosing run. It costs a few assignments: threads are only asked for by a loop.
  template <class Work>
  auto run(const Work& work) const;

  // The bytes that can still be allocated, but no more than `memory_limit`. About 50 us.
  size_t available_memory() const;
};

class Arena;

// Puts a context in force on this thread while it lives. Context::run is the usual way to make one.
class ActiveContext {
 public:
  explicit ActiveContext(const Context& context);
  explicit ActiveContext(Context&&) = delete;
  ~ActiveContext();
  ActiveContext(const ActiveContext&) = delete;
  ActiveContext& operator=(const ActiveContext&) = delete;

 private:
  size_t outer_threads_;
  const std::function<void()>* outer_poll_;
  Trace* outer_trace_;
  std::unique_ptr<Arena>* outer_arena_;
  // Made by the first loop that needs it, unless the enclosing run's has the right size.
  std::unique_ptr<Arena> arena_;
};

template <class Work>
auto Context::run(const Work& work) const {
  const ActiveContext active(*this);
  return work();
}

}  // namespace condjoin
