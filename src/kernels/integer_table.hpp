// Numbering the distinct values among 64-bit integers.
#pragma once

#include <optional>

#include "kernels/bit_filter.hpp"
#include "kernels/slot_table.hpp"

namespace condjoin {

// The `width` consecutive integers from `least` on, modulo 2^64.
struct IntegerRange {
  uint64_t least;
  uint64_t width;
};

// The range that holds all values, which may wrap, as signed values around zero do. If none is at most
// `limit` wide, the width is over `limit`.
IntegerRange range_holding(std::span<const uint64_t> values, uint64_t limit);

// Dense ids, in order of first appearance, for 64-bit values. Values that lie close together index an
// array; others are hashed.
class IntegerTable {
 public:
  // `ids`, unless null, gets each value's id. `values` need not outlive the table.
  IntegerTable(std::span<const uint64_t> values, uint32_t* ids);

  // Makes `find` quick where most values are absent. `values` are those that the table was made from.
  void add_filter(std::span<const uint64_t> values);

  size_t size() const { return size_; }
  // Each value's id, or kAbsentId. Thread-safe.
  void find(std::span<const uint64_t> values, uint32_t* ids) const;

 private:
  // Finds the values up to the first stretch in which the filter rules out too few. Returns how many.
  size_t find_filtered(std::span<const uint64_t> values, uint32_t* ids) const;

  size_t size_ = 0;
  uint64_t least_ = 0;
  // The id of least_ + i, then one kAbsentId for everything outside. Empty if the values are hashed.
  Buffer<uint32_t> direct_;
  SlotTable slots_;
  std::optional<BitFilter> filter_;
};

}  // namespace condjoin
