#include "base/parallel.hpp"

#include <tbb/info.h>
#include <tbb/task_group.h>

#include <atomic>
#include <exception>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/machine.hpp"

namespace condjoin {
namespace {

constexpr std::chrono::milliseconds kPollInterval{40};

struct ThreadState {
  ExecutionScope* scope = nullptr;
  size_t threads = 0;
  const std::atomic<bool>* loop_failed = nullptr;
};
thread_local ThreadState state;

struct SiblingFailed : std::exception {};

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer cannot see how a prebuilt oneTBB orders its tasks, so it gets plain threads.
struct TaskGroup {
  void run(const std::function<void()>& task) { threads.emplace_back(task); }
  void wait() { threads.clear(); }
  std::vector<std::jthread> threads;
};
#else
using TaskGroup = tbb::task_group;
#endif

// Only the calling thread can notice an interrupt, so it keeps looking while others finish their last tasks.
void poll_until_idle(const std::atomic<size_t>& busy) {
  const auto sleep_from = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  while (busy > 0) {
    check_interrupt();
    if (std::chrono::steady_clock::now() < sleep_from) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

}  // namespace

ExecutionScope::ExecutionScope(size_t threads, std::function<void()> poll)
    : poll_(std::move(poll)),
      next_poll_(std::chrono::steady_clock::now() + kPollInterval),
      outer_(state.scope),
      outer_threads_(state.threads) {
  // More workers than cores only cost scratch memory; two are allowed so that every path can be tested.
  static const size_t most = std::max(2, tbb::info::default_concurrency());
  state.threads = std::min(threads > 0 ? threads : default_threads(), most);
  state.scope = this;
}

ExecutionScope::~ExecutionScope() {
  state.scope = outer_;
  state.threads = outer_threads_;
}

size_t thread_count() { return state.threads > 0 ? state.threads : default_threads(); }

void check_interrupt() {
  if (state.loop_failed && state.loop_failed->load(std::memory_order_relaxed)) throw SiblingFailed();
  ExecutionScope* scope = state.scope;
  if (!scope || !scope->poll_) return;
  if (const auto now = std::chrono::steady_clock::now(); now >= scope->next_poll_) {
    scope->next_poll_ = now + kPollInterval;
    scope->poll_();
  }
}

void parallel_tasks(size_t tasks, const std::function<void(size_t, size_t)>& body) {
  const size_t workers = std::min(tasks, thread_count());
  if (workers <= 1) {
    for (size_t task = 0; task < tasks; ++task) {
      check_interrupt();
      body(task, 0);
    }
    return;
  }
  // Each worker starts on a share of consecutive tasks and then helps with the others. Neighbouring tasks
  // write to the same huge page, and two threads that fault on one both wait for it to be cleared.
  PerWorker<std::atomic<size_t>> taken;
  std::atomic<bool> failed{false};
  std::atomic<size_t> busy_helpers{0};
  std::exception_ptr failure;
  const auto work = [&](size_t worker) {
    const ThreadState outer = std::exchange(state, {state.scope, 1, &failed});
    try {
      for (size_t turn = 0; turn < workers; ++turn) {
        const size_t share = (worker + turn) % workers, first = share * tasks / workers,
                     end = (share + 1) * tasks / workers;
        for (size_t task; (task = first + taken[share]++) < end;) {
          check_interrupt();
          body(task, worker);
        }
      }
      if (worker == 0) poll_until_idle(busy_helpers);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    state = outer;
  };
  // The caller works too, so a loop finishes even where no other thread runs, as after a fork.
  TaskGroup group;
  try {
    for (size_t worker = 1; worker < workers; ++worker) {
      group.run([&, worker] {
        ++busy_helpers;
        work(worker);
        --busy_helpers;
      });
    }
  } catch (const std::runtime_error&) {
    // No thread could be started, for lack of memory or under a process limit. The caller does their share.
  }
  work(0);
  group.wait();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace condjoin
