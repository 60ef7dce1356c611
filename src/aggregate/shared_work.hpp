// Work that is found to be needed in the middle of a parallel loop, where no other loop can start. Every
// thread that needs the result takes parts of the work, so it is parallel all the same.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "base/once.hpp"
#include "base/parallel.hpp"

namespace condjoin {

class SharedWork {
 public:
  explicit SharedWork(size_t parts) : parts_(parts) {}

  // Returns when work(part) has been called, by this thread or another, for every part.
  void complete(const std::function<void(size_t part)>& work) {
    if (is_complete()) return;
    const auto do_once = [&](size_t part) {
      parts_[part].get([&] {
        check_interrupt();
        work(part);
        return std::make_shared<Done>();
      });
    };
    parallel_tasks(std::min(thread_count(), parts_.size()), [&](size_t, size_t) {
      for (size_t part = next_++; part < parts_.size(); part = next_++) do_once(part);
    });
    // Waits for the parts that others took, and does those that they gave up.
    for (size_t part = 0; part < parts_.size(); ++part) do_once(part);
    complete_ = true;
  }

  bool is_complete() const { return complete_; }

 private:
  struct Done {};
  std::vector<Once<Done>> parts_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> complete_ = false;
};

// A T that is built in that way on first use: its constructor, then build_part for each of its parts(), and
// then build_top.
template <class T>
class BuiltInParts {
 public:
  // The arguments are the constructor's, and the same in every call.
  template <class... Arguments>
  const T& get(const Arguments&... arguments) const {
    if (topping_.is_complete()) return *value_;
    making_.complete([&](size_t) {
      value_.emplace(arguments...);
      parts_.emplace(value_->parts());
    });
    parts_->complete([&](size_t part) { value_->build_part(part); });
    topping_.complete([&](size_t) { value_->build_top(); });
    return *value_;
  }

 private:
  mutable std::optional<T> value_;
  mutable SharedWork making_{1}, topping_{1};
  mutable std::optional<SharedWork> parts_;
};

}  // namespace condjoin
