// Values that are built on first use and then shared between threads.
//
// Unlike std::call_once or a mutex around the build:
// - no lock is held across a build, so a build may use other such values;
// - a thread that waits for another's build can be interrupted;
// - a build that throws leaves the place empty, and the next caller tries again;
// - a child forked during another thread's build does not wait for it, but builds for itself.
//
// Each call takes one process-wide lock for a few instructions, so keep calls out of loops over rows.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace condjoin {

// Whether a built value stays, or is only remembered while somebody else holds it.
enum class Retention { keep, while_held };

namespace once_detail {

// Guards every Once and OnceMap. A fork waits for it, so a child never finds it locked.
std::mutex& mutex();

// Sleeps briefly. Throws if the caller has been interrupted.
void wait_a_moment();

// Who is building a value. Used under mutex().
class Builder {
 public:
  // False if another thread of this process is building.
  bool try_claim();
  void release();

 private:
  std::thread::id thread_;  // of no thread, when nobody is building
  unsigned fork_depth_ = 0;
};

}  // namespace once_detail

template <class T>
class Once {
 public:
  Once() = default;
  explicit Once(Retention retention) : retention_(retention) {}
  Once(const Once&) = delete;
  Once& operator=(const Once&) = delete;

  // The value. If there is none and nobody is building it, make() does, and returns a shared_ptr to it.
  template <class Make>
  std::shared_ptr<const T> get(const Make& make) {
    while (true) {
      {
        const std::lock_guard lock(once_detail::mutex());
        if (std::shared_ptr<const T> value = remembered_.lock()) return value;
        if (builder_.try_claim()) break;
      }
      once_detail::wait_a_moment();
    }
    std::shared_ptr<const T> value;
    try {
      value = make();
    } catch (...) {
      end_build(nullptr);
      throw;
    }
    end_build(value);
    return value;
  }

  // The value if it has been built, or null. Never waits for a build.
  std::shared_ptr<const T> peek() const {
    const std::lock_guard lock(once_detail::mutex());
    return remembered_.lock();
  }

 private:
  void end_build(const std::shared_ptr<const T>& value) {
    const std::lock_guard lock(once_detail::mutex());
    builder_.release();
    if (!remembered_.expired()) return;
    remembered_ = value;
    if (retention_ == Retention::keep) kept_ = value;
  }

  Retention retention_ = Retention::keep;
  once_detail::Builder builder_;
  std::weak_ptr<const T> remembered_;
  std::shared_ptr<const T> kept_;
};

// A Once for each key. Keys are ordered by < or <=>, and are never removed.
template <class Key, class T>
class OnceMap {
 public:
  explicit OnceMap(Retention retention = Retention::keep) : retention_(retention) {}

  template <class Make>
  std::shared_ptr<const T> get(const Key& key, const Make& make) {
    std::unique_lock lock(once_detail::mutex());
    Once<T>& once = entries_.try_emplace(key, retention_).first->second;
    lock.unlock();
    return once.get(make);
  }

  std::shared_ptr<const T> peek(const Key& key) const {
    std::unique_lock lock(once_detail::mutex());
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    const Once<T>& once = found->second;
    lock.unlock();
    return once.peek();
  }

 private:
  Retention retention_;
  std::map<Key, Once<T>> entries_;
};

}  // namespace condjoin
