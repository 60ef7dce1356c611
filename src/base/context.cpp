#include "base/context.hpp"

#include <algorithm>
#include <cstdint>

#include "base/machine.hpp"
#include "base/thread_state.hpp"

namespace condjoin {

namespace {

size_t threads_for(const Context& context, const ThreadState& outer) {
  if (outer.loop_failed) return 1;
  if (context.threads == 0 && outer.threads > 0) return outer.threads;
  // More threads than cores only cost scratch memory; two are allowed so that every path can be tested.
  const size_t most = std::max<size_t>(2, visible_cores());
  return std::min(context.threads > 0 ? context.threads : default_threads(), most);
}

}  // namespace

size_t Context::available_memory() const {
  return std::min(condjoin::available_memory(), memory_limit.value_or(SIZE_MAX));
}

ActiveContext::ActiveContext(const Context& context)
    : outer_threads_(thread_state.threads),
      outer_poll_(thread_state.poll),
      outer_trace_(thread_state.trace),
      outer_arena_(thread_state.arena) {
  ThreadState& state = thread_state;
  state.threads = threads_for(context, state);
  if (state.threads != outer_threads_) state.arena = &arena_;
  if (context.trace) state.trace = context.trace;
  if (context.poll) {
    // An enclosing run's clock keeps going, or a long series of short runs would never poll.
    if (!state.poll) state.next_poll = std::chrono::steady_clock::now() + kPollInterval;
    state.poll = &context.poll;
  }
}

ActiveContext::~ActiveContext() {
  ThreadState& state = thread_state;
  state.threads = outer_threads_;
  state.poll = outer_poll_;
  state.trace = outer_trace_;
  state.arena = outer_arena_;
  if (arena_) return_arena(std::move(arena_));
}

}  // namespace condjoin
