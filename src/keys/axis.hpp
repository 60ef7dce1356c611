// An axis turns the values of one operand into unsigned keys in the same order, and finds where any other
// operand's values fall among them. Past this point nothing knows a data type.
#pragma once

#include <memory>

#include "base/block.hpp"
#include "keys/comparison.hpp"

namespace condjoin {

// Keys: 0 is missing, 1 is -inf, values start at 2, and the axis' `top` is +inf.
inline constexpr uint64_t kMissingKey = 0;
inline constexpr uint64_t kLowestKey = 1;
inline constexpr uint64_t kFirstKey = 2;

// For each value, the last key at or below it and the first at or above it. They are equal if the value has a
// key of its own, and both are kMissingKey if it is missing.
struct Places {
  alignas(64) uint64_t below[kBlockRows];
  alignas(64) uint64_t above[kBlockRows];

  void set(size_t i, uint64_t key, bool inexact = false) {
    below[i] = key;
    above[i] = key + inexact;
  }
};

// Finds where the values of one operand fall among the keys of an axis.
class Locator {
 public:
  virtual ~Locator() = default;
  // At most kBlockRows rows. Safe to call from several threads.
  virtual void locate(size_t begin, size_t count, Places& out) const = 0;
  // The edge of the keys k with `k op value`: the highest under < and <=, and the lowest under > and >=. A
  // missing value gets an edge that no key passes.
  virtual void find_edges(size_t begin, size_t count, Op op, uint64_t* out) const;
};

class Axis {
 public:
  // Reads all rows. If not `ordered`, keys may keep only equality.
  static std::unique_ptr<Axis> make(const ValuesPtr& values, bool ordered);
  virtual ~Axis() = default;

  uint64_t top() const { return top_; }
  // Of the axis' own rows: each key is in `below`. A locator must not outlive its axis.
  virtual std::unique_ptr<Locator> own_keys() const = 0;
  // Of a comparison's bound; the subject has this axis' signature.
  virtual std::unique_ptr<Locator> locator(const Comparison& comparison) const = 0;

  // Not null if the operand is a column of 64-bit values that ascend, with none missing, in one piece of
  // memory. Then a row's key is its value plus key_shift(), which wraps.
  virtual const uint64_t* ascending_column() const { return nullptr; }
  virtual uint64_t key_shift() const { return 0; }

 protected:
  uint64_t top_ = 0;
};

std::unique_ptr<Axis> make_exact_axis(const ValuesPtr& values);
std::unique_ptr<Axis> make_real_axis(const ValuesPtr& values);
std::unique_ptr<Axis> make_text_axis(const ValuesPtr& values, bool ordered);

// A locator from a function of (begin, count, out).
template <class Locate>
std::unique_ptr<Locator> make_locator(Locate locate) {
  struct Wrapper final : Locator {
    explicit Wrapper(Locate held) : function(std::move(held)) {}
    void locate(size_t begin, size_t count, Places& out) const override { function(begin, count, out); }
    Locate function;
  };
  return std::make_unique<Wrapper>(std::move(locate));
}

}  // namespace condjoin
