#include "keys/ascending_column.hpp"

#include <atomic>

#include "base/block.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {
namespace {

// Null unless the column is one aligned array of 64-bit values. Chunks that are neighbouring slices of one
// array count as that array.
const int64_t* contiguous_words(const Column& column) {
  const Type& type = column.type();
  if (type.labels || type.layout != Layout::fixed || type.width != sizeof(int64_t) || column.size() == 0 ||
      column.may_have_nulls())
    return nullptr;
  const auto address_of = [](const Chunk& chunk) {
    return reinterpret_cast<uintptr_t>(chunk.buffers[1]) + chunk.offset * sizeof(int64_t);
  };
  const Chunk& first = column.chunks().front();
  if (address_of(first) % alignof(int64_t) != 0) return nullptr;
  for (size_t c = 1; c < column.chunks().size(); ++c) {
    if (address_of(column.chunks()[c]) != address_of(first) + column.starts()[c] * sizeof(int64_t))
      return nullptr;
  }
  return static_cast<const int64_t*>(first.buffers[1]) + first.offset;
}

}  // namespace

const int64_t* ascending_words(const Column& column) {
  const int64_t* words = contiguous_words(column);
  const size_t rows = column.size();
  // Shuffled columns end here, before any thread is woken.
  if (!words || !never_falls(words, std::min(rows, kBlockRows))) return nullptr;
  std::atomic<bool> falls = false;
  // Each range also reads the first value of the next, so that a fall between two ranges is seen.
  parallel_ranges(rows - 1, 2 * kLightGrain, [&](size_t begin, size_t end) {
    if (!falls.load(std::memory_order_relaxed) && !never_falls(words + begin, end - begin + 1)) falls = true;
  });
  return falls ? nullptr : words;
}

}  // namespace condjoin
