#include "base/parallel.hpp"

#include <hwy/cache_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <atomic>
#include <exception>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "base/context.hpp"
#include "base/machine.hpp"
#include "base/thread_state.hpp"

namespace condjoin {
namespace {

using Clock = std::chrono::steady_clock;
using TaskBody = std::function<void(size_t, size_t)>;

// The worker number of the thread that started a loop. Only that thread polls for interrupts.
constexpr size_t kCaller = 0;

// Unwinds a task after another has failed. It never leaves the loop, which throws the first failure.
struct SiblingFailed : std::exception {};

// The state of one parallel loop. Whichever thread claims a task first runs it, so a task may be offered to
// several threads and still runs once.
class Loop {
 public:
  Loop(size_t tasks, const TaskBody& body)
      : body_(body), claimed_(tasks), unclaimed_(tasks), unfinished_(tasks) {}

  size_t tasks() const { return claimed_.size(); }
  size_t unclaimed() const { return unclaimed_; }

  void offer(size_t task, size_t worker) {
    if (claimed_[task].exchange(true)) return;
    --unclaimed_;
    if (!failed_) guarded([&] { body_(task, worker); });
    hwy::FlushStream();  // orders the stores that went past the cache
    --unfinished_;
  }

  // Offers every task to one worker, starting at `first` and wrapping around.
  void offer_all(size_t first, size_t worker) {
    for (size_t i = 0; i < tasks() && unclaimed_ > 0; ++i) offer((first + i) % tasks(), worker);
  }

  // The caller's last step: it runs what is left, and keeps polling while others finish their tasks.
  void finish() {
    constexpr std::chrono::milliseconds kSpinTime{2};
    constexpr std::chrono::microseconds kNap{50};
    offer_all(0, kCaller);
    const auto sleep_from = Clock::now() + kSpinTime;
    while (unfinished_ > 0 && !failed_) {
      guarded([] {
        // The check for an interrupt that precedes any work is all that is wanted.
      });
      if (Clock::now() < sleep_from) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(kNap);
      }
    }
  }

  // Call it once no other thread is in the loop.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // Checks for an interrupt and runs `work`, with inner loops made serial. Keeps the first exception.
  template <class Work>
  void guarded(const Work& work) {
    ThreadState& state = thread_state;
    const size_t outer_threads = state.threads;
    state.threads = 1;
    state.loop_failed = &failed_;
    try {
      check_interrupt();
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    state.threads = outer_threads;
    state.loop_failed = nullptr;
  }

  const TaskBody& body_;
  std::vector<std::atomic<bool>> claimed_;
  std::atomic<size_t> unclaimed_, unfinished_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

// oneTBB halves the range of tasks, and an idle thread steals the largest half, so each thread runs
// consecutive tasks. That matters: neighbouring tasks write to the same huge page, and two threads that fault
// on one both wait for it to be cleared.
void run_in_arena(Loop& loop, size_t threads) {
  std::unique_ptr<Arena>& arena = *thread_state.arena;
  if (!arena) arena = borrow_arena(std::min(static_cast<int>(threads), tbb::info::default_concurrency()));
  const auto run_task = [&](size_t task) {
    const size_t worker = tbb::this_task_arena::current_thread_index();
    loop.offer(task, worker);
    // Waiting inside oneTBB, the caller could not poll. So it stays here when there may be no task left for
    // it.
    if (worker == kCaller && loop.unclaimed() < threads) loop.finish();
  };
  try {
    arena->execute([&] { tbb::parallel_for(size_t{0}, loop.tasks(), run_task, tbb::simple_partitioner()); });
  } catch (const std::runtime_error&) {
    // No thread could be started, for lack of memory or under a process limit. The caller does their share.
    loop.finish();
  }
}

void run_on_new_threads(Loop& loop, size_t threads) {
  const size_t workers = std::min(threads, loop.tasks());
  std::vector<std::jthread> helpers;
  try {
    for (size_t worker = 1; worker < workers; ++worker)
      helpers.emplace_back(
          [&loop, worker, workers] { loop.offer_all(worker * loop.tasks() / workers, worker); });
  } catch (const std::system_error&) {
    // As above, the threads that exist do the share of those that could not be started.
  }
  loop.finish();
}

// A forked child has none of oneTBB's threads, but has the locks that they held. ThreadSanitizer cannot see
// how a prebuilt oneTBB orders its tasks.
bool can_use_tbb() {
#ifdef __SANITIZE_THREAD__
  return false;
#else
  if (fork_depth() > 0) return false;
  // A thread's first loop may start oneTBB, whose newer versions hang if an allocation fails meanwhile.
  static constinit thread_local bool had_room_to_start = false;
  if (!had_room_to_start) had_room_to_start = available_memory() >= kAlwaysAvailable;
  return had_room_to_start;
#endif
}

}  // namespace

size_t thread_count() { return thread_state.threads > 0 ? thread_state.threads : default_threads(); }

void check_interrupt() {
  ThreadState& state = thread_state;
  if (state.loop_failed && state.loop_failed->load(std::memory_order_relaxed)) throw SiblingFailed();
  if (!state.poll) return;
  if (const auto now = Clock::now(); now >= state.next_poll) {
    state.next_poll = now + kPollInterval;
    (*state.poll)();
  }
}

void parallel_tasks(size_t tasks, const TaskBody& body) {
  if (tasks <= 1 || thread_count() == 1) {
    for (size_t task = 0; task < tasks; ++task) {
      check_interrupt();
      body(task, kCaller);
    }
    hwy::FlushStream();
    return;
  }
  // Outside any run, this gives the loop an arena. Inside one it changes nothing.
  Context().run([&] {
    hwy::FlushStream();
    Loop loop(tasks, body);
    if (can_use_tbb()) {
      run_in_arena(loop, thread_count());
    } else {
      run_on_new_threads(loop, thread_count());
    }
    loop.rethrow_failure();
  });
}

}  // namespace condjoin
