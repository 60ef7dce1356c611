// Reads the values at scattered positions of an array.
//
// The loop does nothing else, so a hundred reads can wait for the memory at once. The same reads inside a
// longer loop take two to four times as long, which is why kernels fetch in one pass and compute in the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace condjoin {

// An array, aligned or not, of values of 1, 2, 4, 8 or 16 bytes. Its size says whether it is likely to be in
// the cache.
struct Fetched {
  const void* values;
  size_t size;
  size_t width;
};
void fetch_bytes(Fetched from, std::span<const uint32_t> positions, void* out);
void fetch_padded_bytes(Fetched from, std::span<const uint32_t> rows, const void* padding, void* out);

template <class T>
concept Fetchable = std::is_trivially_copyable_v<T> && 16 % sizeof(T) == 0;

// out[i] = values[positions[i]], where there are about `size` values. `out` may be `positions`.
template <Fetchable T>
void fetch(const void* values, size_t size, std::span<const uint32_t> positions, T* out) {
  fetch_bytes({values, size, sizeof(T)}, positions, out);
}

// The same where a row may be kNoRow, which gives `padding`. A `size` of 0 means no values at all.
template <Fetchable T>
void fetch_padded(const void* values, size_t size, std::span<const uint32_t> rows, T padding, T* out) {
  fetch_padded_bytes({values, size, sizeof(T)}, rows, &padding, out);
}

}  // namespace condjoin
