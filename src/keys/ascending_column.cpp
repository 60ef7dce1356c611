#include "keys/ascending_column.hpp"

#include <atomic>

#include "base/block.hpp"
#include "kernels/in_place.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {

const int64_t* ascending_words(const Column& column) {
  const size_t rows = column.size();
  const auto* words = static_cast<const int64_t*>(words_in_place(column, 0, rows));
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
