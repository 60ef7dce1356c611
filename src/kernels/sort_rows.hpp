// Sorting rows by group and key. It is written here because no library sorts positions by such a pair at the
// speed of a vector sort on plain integers, and most joins spend much of their time in it.
#pragma once

#include "arrow/column.hpp"
#include "base/parallel.hpp"
#include "kernels/fetch.hpp"

namespace condjoin {

// An array of 32-bit or 64-bit keys.
struct KeyArray {
  const void* data = nullptr;
  bool wide = false;

  uint64_t operator[](size_t i) const {
    return wide ? static_cast<const uint64_t*>(data)[i] : static_cast<const uint32_t*>(data)[i];
  }
  // Calls use(pointer to the keys in their own type).
  template <class Use>
  decltype(auto) visit(const Use& use) const {
    return wide ? use(static_cast<const uint64_t*>(data)) : use(static_cast<const uint32_t*>(data));
  }
};

inline constexpr uint32_t kNoGroup = UINT32_MAX;

struct SortKeys {
  size_t rows = 0;
  const uint32_t* groups = nullptr;  // null for one group; rows in kNoGroup are left out
  size_t group_count = 1;
  KeyArray keys;  // without data for no key
  uint64_t largest_key = 0;
  bool descending = false;
};

// The rows in order of group, key and row. About 4 ns a row, in parallel.
Buffer<Row> sort_rows(const SortKeys& by);

// values[rows[0]], values[rows[1]], ... in parallel.
template <class T>
void permute(const T* values, std::span<const Row> rows, T* out) {
  parallel_ranges(rows.size(), kLightGrain, [=](size_t begin, size_t end) {
    fetch(values, rows.size(), rows.subspan(begin, end - begin), out + begin);
  });
}

template <class T>
Buffer<T> permute(const T* values, std::span<const Row> rows) {
  Buffer<T> result(rows.size());
  permute(values, rows, result.data());
  return result;
}

// Highway's vectorised quicksort, on the calling thread.
void sort_numbers(std::span<uint64_t> numbers);
void sort_numbers(std::span<uint32_t> numbers);

}  // namespace condjoin
