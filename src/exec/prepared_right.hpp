#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "aggregate/cache.hpp"
#include "expr/condition.hpp"

namespace condjoin {

// The conditions of a join, and what has been built for them from one right table: keys, rankings, indexes.
// Every call passes that same table. Safe to share between threads.
class PreparedRight {
 public:
  // If `reused`, many left tables will come: what is built is kept, and plans take building to be nearly
  // free. Otherwise a thing lives only as long as it is in use.
  PreparedRight(Conditions conditions, bool reused)
      : conditions_(std::move(conditions)), reused_(reused), aggregate_cache_(reused) {}

  const Conditions& conditions() const { return conditions_; }
  bool reused() const { return reused_; }
  AggregateCache& aggregate_cache() { return aggregate_cache_; }

  // `make` returns a shared_ptr to a T. Keys must differ between types.
  template <class T, class Make>
  std::shared_ptr<T> cached(const std::string& key, const Make& make) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[key];
    if (const auto known = entry.seen.lock())
      return std::const_pointer_cast<T>(std::static_pointer_cast<const T>(known));
    std::shared_ptr<T> made = make();
    entry = {made, reused_ ? made : nullptr};
    return made;
  }

  bool has(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found != entries_.end() && !found->second.seen.expired();
  }

 private:
  struct Entry {
    std::weak_ptr<const void> seen;
    std::shared_ptr<const void> kept;
  };

  Conditions conditions_;
  bool reused_;
  AggregateCache aggregate_cache_;
  std::recursive_mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace condjoin
