#include "base/context.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "base/once.hpp"
#include "base/parallel.hpp"

namespace condjoin {
namespace {

struct Stop {};

const Context kInterrupted{.poll = [] { throw Stop(); }};

auto makes(int value) {
  return [value] { return std::make_shared<int>(value); };
}

// Holds a build of `once` open on another thread while it lives.
class SlowBuild {
 public:
  explicit SlowBuild(Once<int>& once)
      : thread_([this, &once](const std::stop_token& stop) {
          once.get([&] {
            started_ = true;
            while (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
            return std::make_shared<int>(1);
          });
        }) {
    while (!started_) std::this_thread::yield();
  }

 private:
  std::atomic<bool> started_{false};
  std::jthread thread_;
};

TEST(Context, ShortInnerRunsKeepTheOuterPoll) {
  const auto inner_runs = [] {
    while (true) Context{.threads = 1}.run(check_interrupt);
  };
  EXPECT_THROW(kInterrupted.run(inner_runs), Stop);
}

TEST(Context, InnerRunsInheritOrReplaceTheThreads) {
  Context{.threads = 1}.run([] {
    EXPECT_EQ(Context().run(thread_count), 1);
    EXPECT_EQ(Context{.threads = 2}.run(thread_count), 2);
    EXPECT_EQ(thread_count(), 1);
  });
}

TEST(ParallelTasks, RunsEachTaskOnceAndEachWorkerAlone) {
  Context{.threads = 2}.run([] {
    for (const size_t tasks : {0, 1, 2, 3, 1000}) {
      std::vector<int> runs(tasks);
      PerWorker<std::atomic<bool>> busy;
      parallel_tasks(tasks, [&](size_t task, size_t worker) {
        ASSERT_LT(worker, 2);
        EXPECT_FALSE(busy[worker].exchange(true));
        ++runs[task];
        busy[worker] = false;
      });
      EXPECT_EQ(runs, std::vector<int>(tasks, 1));
    }
  });
}

TEST(Once, TriesAgainAfterAFailedBuild) {
  Once<int> once;
  EXPECT_THROW(once.get([]() -> std::shared_ptr<int> { throw Stop(); }), Stop);
  EXPECT_EQ(once.peek(), nullptr);
  EXPECT_EQ(*once.get(makes(1)), 1);
  EXPECT_EQ(*once.get(makes(2)), 1);
}

TEST(Once, AWaiterCanBeInterrupted) {
  Once<int> once;
  const SlowBuild build(once);
  EXPECT_THROW(kInterrupted.run([&] { once.get(makes(2)); }), Stop);
}

TEST(Once, AForkedChildBuildsForItself) {
  Once<int> once;
  const SlowBuild build(once);
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    _exit(*once.get(makes(7)));
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

TEST(OnceMap, ForgetsAValueThatNobodyHoldsOnlyIfAskedTo) {
  OnceMap<int, int> kept, remembered(Retention::while_held);
  kept.get(0, makes(1));
  EXPECT_EQ(*kept.get(0, makes(2)), 1);
  EXPECT_EQ(kept.peek(1), nullptr);
  auto held = remembered.get(0, makes(1));
  EXPECT_EQ(remembered.get(0, makes(2)), held);
  held.reset();
  EXPECT_EQ(remembered.peek(0), nullptr);
  EXPECT_EQ(*remembered.get(0, makes(3)), 3);
}

TEST(OnceMap, DropsTheValuesThatAreNeitherRecentNorHeld) {
  constexpr int kHeld = 0, kOftenUsed = 1, kUsedOnce = 2, kKeys = 3 * OnceMap<int, int>::kMostIdle;
  OnceMap<int, int> recent(Retention::recent);
  const auto held = recent.get(kHeld, makes(kHeld));
  for (int key = kUsedOnce; key < kKeys; ++key) {
    EXPECT_EQ(*recent.get(kOftenUsed, makes(key)), kUsedOnce);
    recent.get(key, makes(key));
  }
  EXPECT_EQ(recent.peek(kHeld), held);
  EXPECT_EQ(recent.peek(kUsedOnce), nullptr);
  EXPECT_NE(recent.peek(kKeys - 2), nullptr);
}

}  // namespace
}  // namespace condjoin
