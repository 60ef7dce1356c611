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

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace condjoin {

// How long a built value stays.
enum class Retention {
  keep,
  recent,      // as `keep`, except that a OnceMap drops those that have not been asked for in a long while
  while_held,  // it is only remembered while somebody else holds it
};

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

  // Whether somebody else holds the value. Call it under once_detail::mutex().
  bool is_held() const { return remembered_.use_count() > (kept_ ? 1 : 0); }

 private:
  void end_build(const std::shared_ptr<const T>& value) {
    const std::lock_guard lock(once_detail::mutex());
    builder_.release();
    if (!remembered_.expired()) return;
    remembered_ = value;
    if (retention_ != Retention::while_held) kept_ = value;
  }

  Retention retention_ = Retention::keep;
  once_detail::Builder builder_;
  std::weak_ptr<const T> remembered_;
  std::shared_ptr<const T> kept_;
};

// A Once for each key. Keys are ordered by < or <=>.
template <class Key, class T>
class OnceMap {
 public:
  // Under Retention::recent, a new key leaves at most this many values that nobody is using.
  static constexpr size_t kMostIdle = 64;

  explicit OnceMap(Retention retention = Retention::keep) : retention_(retention) {}

  template <class Make>
  std::shared_ptr<const T> get(const Key& key, const Make& make) {
    return once_for(key)->get(make);
  }

  std::shared_ptr<const T> peek(const Key& key) const {
    std::unique_lock lock(once_detail::mutex());
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    const std::shared_ptr<const Once<T>> once = found->second.once;
    lock.unlock();
    return once->peek();
  }

 private:
  struct Entry {
    std::shared_ptr<Once<T>> once;
    uint64_t last_use = 0;
  };
  using Entries = std::map<Key, Entry>;

  std::shared_ptr<Once<T>> once_for(const Key& key) {
    Entries dropped;  // freed after the lock is released
    const std::lock_guard lock(once_detail::mutex());
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      if (retention_ == Retention::recent) dropped = extract_stale();
      found = entries_.emplace(key, Entry{std::make_shared<Once<T>>(retention_)}).first;
    }
    found->second.last_use = ++uses_;
    return found->second.once;
  }

  // The idle entries beyond the kMostIdle that were used last.
  Entries extract_stale() {
    std::map<uint64_t, typename Entries::iterator> idle;  // by last use
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      const auto& [once, last_use] = entry->second;
      if (once.use_count() == 1 && !once->is_held()) idle.emplace(last_use, entry);
    }
    Entries stale;
    for (; idle.size() > kMostIdle; idle.erase(idle.begin()))
      stale.insert(entries_.extract(idle.begin()->second));
    return stale;
  }

  Retention retention_;
  Entries entries_;
  uint64_t uses_ = 0;
};

}  // namespace condjoin
