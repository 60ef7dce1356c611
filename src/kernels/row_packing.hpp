// The first step of sort_rows: each row's group, key and position as one 64-bit number.
#pragma once

#include "kernels/sort_rows.hpp"

namespace condjoin {

// From the top: the group, `kept_bits` of the key, and `row_bits` of the row. The numbers order as the rows
// should, except that the key's `lost_bits` low bits are left out where they do not fit.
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
