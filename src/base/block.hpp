// Loops over blocks of rows, the unit in which kernels hand values to each other.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.hpp"

namespace condjoin {

// Rows are turned into keys and bounds this many at a time, so that every pass stays in the L1 cache.
inline constexpr size_t kBlockRows = 1024;

// Calls body(begin, count) for each block of [begin, end).
template <class Body>
void for_each_block(size_t begin, size_t end, const Body& body) {
  for (; begin < end; begin += kBlockRows) body(begin, std::min(kBlockRows, end - begin));
}

// The same for [0, rows), in parallel.
template <class Body>
void parallel_blocks(size_t rows, const Body& body) {
  parallel_ranges(rows, kLightGrain, [&](size_t begin, size_t end) { for_each_block(begin, end, body); });
}

}  // namespace condjoin
