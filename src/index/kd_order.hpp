// Puts rows in the order of the leaves of a k-d tree (Bentley, 1975): a stretch of rows is sorted along its
// widest dimension and cut into parts, and so is each part. Only the order is kept. Any order would give the
// same matches; this one makes the bounding boxes of index/tree.hpp small.
#pragma once

#include "keys/right_keys.hpp"

namespace condjoin {

inline constexpr size_t kLeafRows = 32;
inline constexpr size_t kFanOut = 16;

// The rows that can match, by group, and inside a group so that each aligned stretch of kLeafRows * kFanOut^k
// rows is compact in the given dimensions. For m rows, there are O(log m) levels of sorting.
Buffer<Row> kd_order(const RightKeys& right, std::span<const size_t> dimensions);

// The keys that rows are ordered along: for each dimension an array by row, all of one width.
struct KdSpace {
  std::vector<KeyArray> keys;
  // If the dimensions have one unit, as those of a map do, this gives the coordinate that a key stands for.
  double (*coordinate_of)(uint64_t key) = nullptr;
};

// The same for any rows, which are in order of group.
Buffer<Row> kd_order(Buffer<Row> rows, std::span<const uint32_t> group_starts, const KdSpace& space);

}  // namespace condjoin
