#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.hpp"

namespace condjoin {

// Rows are turned into keys and bounds this many at a time, so that every pass stays in the first cache.
inline constexpr size_t kBlockRows = 1024;

// Calls body(begin, count) for each block of [begin, end).
template <class Body>
void for_each_block(size_t begin, size_t end, const Body& body) {
  for (; begin < end; begin += kBlockRows) body(begin, std::min(kBlockRows, end - begin));
}

template <class Body>
void parallel_blocks(size_t rows, const Body& body) {
  parallel_ranges(rows, kLightGrain, [&](size_t begin, size_t end) { for_each_block(begin, end, body); });
}

}  // namespace condjoin
