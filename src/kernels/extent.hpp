// The least and the greatest of an array of integers, in one vectorised pass.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace condjoin {

// Of no values, `least` is above `most`.
struct Extent {
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;

  void include(const Extent& other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
};

// Of the values whose flag in `skipped` is 0. Without flags, of all.
Extent extent_of(const int64_t* values, const uint8_t* skipped, size_t count);

}  // namespace condjoin
