#pragma once

#include "keys/right_keys.hpp"

namespace condjoin {

inline constexpr size_t kLeafRows = 32;
inline constexpr size_t kFanOut = 16;

// The rows that can match, by group, and inside a group so that each aligned stretch of kLeafRows * kFanOut^k
// rows is compact in the given dimensions. O(m log m).
Buffer<Row> kd_order(const RightKeys& right, std::span<const size_t> dimensions);

}  // namespace condjoin
