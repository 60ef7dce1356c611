// Parallel loops that can be interrupted. They use the threads and the poll of the enclosing Context::run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace condjoin {

// The threads that a loop started here would use: 1 inside another parallel loop.
size_t thread_count();

// Throws if the caller has been interrupted, or if another task of the enclosing loop has failed.
// Parallel loops call it between tasks; a task that can run for over 50 ms calls it too. About 20 ns.
void check_interrupt();

// Calls body(task, worker) for each task below `tasks`. `worker` is below
// thread_count(), and no two calls with the same one overlap.
void parallel_tasks(size_t tasks, const std::function<void(size_t task, size_t worker)>& body);

// Rows in a task of a loop that spends about a nanosecond on each.
inline constexpr size_t kLightGrain = 32768;

inline size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }

// Calls body(begin, end) for the consecutive ranges of `grain` items that cover [0, size).
template <class Body>
void parallel_ranges(size_t size, size_t grain, const Body& body) {
  parallel_tasks(ceil_div(size, grain),
                 [&](size_t task, size_t) { body(task * grain, std::min(size, (task + 1) * grain)); });
}

// std::sort for values that are slow to compare.
template <class T>
void interruptible_sort(std::vector<T>& values) {
  size_t comparisons = 0;
  std::sort(values.begin(), values.end(), [&](const T& a, const T& b) {
    if (++comparisons % kLightGrain == 0) check_interrupt();
    return a < b;
  });
}

// One T for each worker of a loop, on separate cache lines.
template <class T>
class PerWorker {
 public:
  T& operator[](size_t worker) { return slots_[worker].value; }

 private:
  struct alignas(64) Slot {
    T value{};
  };
  std::vector<Slot> slots_ = std::vector<Slot>(thread_count());
};

}  // namespace condjoin
