#include "base/once.hpp"

#include <chrono>

#include "base/machine.hpp"
#include "base/parallel.hpp"

namespace condjoin::once_detail {
namespace {

constinit std::mutex shared_mutex;
[[maybe_unused]] const bool registered =
    around_fork([] { shared_mutex.lock(); }, [] { shared_mutex.unlock(); });

}  // namespace

std::mutex& mutex() { return shared_mutex; }

// A condition variable would wake sooner, but a forked child cannot use one that had waiters.
void wait_a_moment() {
  constexpr std::chrono::microseconds kNap{200};
  check_interrupt();
  std::this_thread::sleep_for(kNap);
}

bool Builder::try_claim() {
  // A thread meets its own claim when a signal handler, run by its poll, asks for the same value.
  const bool by_another = thread_ != std::thread::id() && thread_ != std::this_thread::get_id();
  if (by_another && fork_depth_ == fork_depth()) return false;
  thread_ = std::this_thread::get_id();
  fork_depth_ = fork_depth();
  return true;
}

void Builder::release() { thread_ = std::thread::id(); }

}  // namespace condjoin::once_detail
