// Reads the values at scattered positions of an array.
//
// The loop does nothing else, so a hundred reads can wait for the memory at once. The same reads inside a
// longer loop take two to four times as long, which is why kernels fetch in one pass and compute in the next.
#pragma once

#include <algorithm>
#include <span>

#include "arrow/column.hpp"
#include "base/block.hpp"
#include "kernels/present_rows.hpp"

namespace condjoin {

// Asks for the `bytes` that follow `end`, which need not exist. A loop over blocks reads in bursts, too short
// for the processor to see the stream by itself.
inline void prefetch_following(const void* end, size_t bytes) {
  constexpr size_t kLineBytes = 64;
#pragma GCC unroll 8
  for (size_t at = 0; at < bytes; at += kLineBytes)
    __builtin_prefetch(static_cast<const char*>(end) + at, 0, 2);
}

// out[i] = values[positions[i]], where there are about `size` values, aligned or not. `out` may be
// `positions`.
template <class T>
void fetch(const void* values, size_t size, std::span<const uint32_t> positions, T* out) {
  // A smaller array stays in the second cache.
  constexpr size_t kLeastPrefetchedBytes = size_t{1} << 20;
  constexpr size_t kPrefetchAhead = 96;
  const auto address = [=](size_t i) {
    size_t position = positions[i];
    asm("" : "+r"(position));  // or the compiler moves each value through a vector lane, which is slower
    return static_cast<const char*>(values) + position * sizeof(T);
  };
  const size_t count = positions.size();
  size_t i = 0;
  const bool prefetches = size * sizeof(T) > kLeastPrefetchedBytes && count > kPrefetchAhead;
  // Positions that seem to ascend slowly are taken to go on doing so.
  const size_t advance = prefetches ? size_t{positions.back()} - positions.front() : 0;
  if (prefetches && advance <= 2 * count && positions[count / 2] - positions.front() <= advance) {
    prefetch_following(address(count - 1), advance * sizeof(T));
  } else if (prefetches) {
    for (size_t soon = 0; soon < kPrefetchAhead; ++soon) __builtin_prefetch(address(soon));
#pragma GCC unroll 4
    for (; i < count - kPrefetchAhead; ++i) {
      __builtin_prefetch(address(i + kPrefetchAhead));
      out[i] = load_at<T>(address(i), 0);
    }
  }
#pragma GCC unroll 8
  for (; i < count; ++i) out[i] = load_at<T>(address(i), 0);
}

// The same where a row may be kNoRow, which gives `padding`. `out` may be `rows`.
template <class T>
void fetch_padded(const void* values, size_t size, std::span<const Row> rows, T padding, T* out) {
  if (size == 0) return void(std::fill_n(out, rows.size(), padding));
  for_each_block(0, rows.size(), [&](size_t begin, size_t count) {
    const std::span<const Row> some = rows.subspan(begin, count);
    if (count_present(some) == count) return fetch(values, size, some, out + begin);
    alignas(64) Row positions[kBlockRows], padded[kBlockRows + kListSlack];
    const size_t padded_count = find_padding(some, positions, padded);
    fetch(values, size, {positions, count}, out + begin);
    for (const Row i : std::span(padded, padded_count)) out[begin + i] = padding;
  });
}

}  // namespace condjoin
