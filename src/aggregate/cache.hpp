// What aggregates build from one right table, kept so that every batch of left rows can use it.
#pragma once

#include <list>
#include <typeindex>

#include "arrow/column.hpp"
#include "base/once.hpp"
#include "base/trace.hpp"

namespace condjoin {

// A value for each of some shared objects, such as the orders of indexes. It is dropped once its object is
// gone.
template <class Owner, class T>
class PerOwner {
 public:
  // make() returns a shared_ptr to a T, which must not keep `owner` alive.
  template <class Make>
  std::shared_ptr<const T> get(const std::shared_ptr<const Owner>& owner, const Make& make) const {
    std::list<Entry> dropped;  // freed after the lock is released
    std::unique_lock lock(once_detail::mutex());
    Entry* found = nullptr;
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (entry->owner.expired()) {
        dropped.splice(dropped.end(), entries_, entry);
      } else if (entry->address == owner.get()) {
        found = &*entry;
      }
    }
    if (!found) found = &entries_.emplace_back(owner, owner.get());
    lock.unlock();
    return found->value.get(make);
  }

 private:
  struct Entry {
    Entry(std::weak_ptr<const Owner> owner, const Owner* address)
        : owner(std::move(owner)), address(address) {}
    std::weak_ptr<const Owner> owner;
    const Owner* address;
    Once<T> value;
  };
  mutable std::list<Entry> entries_;
};

// Something that is built from a right column.
struct Prepared {
  virtual ~Prepared() = default;
};

struct Ranking;
struct Values;

// Safe to share between threads. Every use passes columns of the same right table.
class AggregateCache {
 public:
  // If `reused`, many left tables will come, so what is built is kept. Otherwise a thing lives only while it
  // is in use.
  explicit AggregateCache(bool reused) : AggregateCache(reused ? Retention::keep : Retention::while_held) {}
  explicit AggregateCache(Retention retention)
      : stored_parts(retention), reused_(retention != Retention::while_held), built_(retention) {}

  bool reused() const { return reused_; }

  // T(arguments...), where T is a kind of Prepared, and the arguments follow from the name.
  template <class T, class... Arguments>
  std::shared_ptr<const T> get_named(const std::string& name, const Arguments&... arguments) {
    const Phase phase("keys");
    return std::static_pointer_cast<const T>(
        built_.get({typeid(T), name}, [&] { return std::make_shared<const T>(arguments...); }));
  }

  // T(column, facts...), where the facts follow from the column.
  template <class T, class... Facts>
  std::shared_ptr<const T> get(const Column& column, const Facts&... facts) {
    return get_named<T>(column.name, column, facts...);
  }

  // The cache for columns that are named by the text of an expression, and not as in the table. There
  // is no end to those, since each constant makes another, so it keeps only the recent ones.
  AggregateCache& for_expressions();
  // One of its own for the expressions of `owner`, which lasts as long as that does.
  AggregateCache& for_expressions_of(const std::shared_ptr<const void>& owner);

  // The right parts of expressions over both sides, as expr/pair_values.hpp stores them.
  OnceMap<std::string, Values> stored_parts;

  // T(ranking), for a ranking that the caller made and keeps.
  template <class T>
  std::shared_ptr<const T> get(const std::shared_ptr<const Ranking>& ranking) {
    const auto make = [&] { return std::make_shared<const T>(*ranking); };
    return reused_ ? std::dynamic_pointer_cast<const T>(of_rankings_.get(ranking, make)) : make();
  }

 private:
  struct Key {
    std::type_index kind;
    std::string name;
    auto operator<=>(const Key&) const = default;
  };

  bool reused_;
  OnceMap<Key, Prepared> built_;
  PerOwner<Ranking, Prepared> of_rankings_;
  Once<std::unique_ptr<AggregateCache>> for_expressions_;
  PerOwner<void, std::unique_ptr<AggregateCache>> for_owners_;
};

}  // namespace condjoin
