#pragma once

#include "kernels/sort_rows.hpp"

namespace condjoin {

// Group, key and row as one number in the same order. Where they do not fit, the key loses its low bits.
struct RowPacking {
  static constexpr uint64_t kLeftOut = UINT64_MAX;

  explicit RowPacking(const SortKeys& by);

  // At most kBlockRows rows. A row in kNoGroup gets kLeftOut, and the bucket after the last.
  void pack(size_t begin, size_t count, uint64_t* numbers, uint32_t* buckets) const;

  const uint32_t* groups;
  KeyArray keys;
  uint64_t flip;  // turns a key into one that ascends
  int row_bits, kept_bits, lost_bits;
  // A number's bucket is (number - least) >> shift, held between 0 and last_bucket.
  uint64_t least = 0, last_bucket = 0;
  int shift = 0;
};

}  // namespace condjoin
