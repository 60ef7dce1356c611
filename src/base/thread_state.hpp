// The part of the active Context that kernels see. Private to src/base: context.cpp sets it, and parallel
// loops and phases read it.
#pragma once

#include <tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace condjoin {

class Trace;

// The threads of one run. No other caller enters it, so a thread's slot in it can number its scratch space.
class Arena : public tbb::task_arena {
 public:
  using tbb::task_arena::task_arena;
};

// A thread keeps the arena of its last run for the next. Workers take about 50 us to move to a new one, which
// is much of a small call.
std::unique_ptr<Arena> borrow_arena(int threads);
void return_arena(std::unique_ptr<Arena> arena);

inline constexpr std::chrono::milliseconds kPollInterval{40};

struct ThreadState {
  size_t threads = 0;  // 0 outside any run, and 1 inside a parallel loop
  const std::function<void()>* poll = nullptr;
  std::chrono::steady_clock::time_point next_poll;
  Trace* trace = nullptr;
  std::unique_ptr<Arena>* arena = nullptr;
  const std::atomic<bool>* loop_failed = nullptr;  // set only inside a parallel loop
};

extern constinit thread_local ThreadState thread_state;

}  // namespace condjoin
