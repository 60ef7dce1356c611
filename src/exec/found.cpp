#include "exec/found.hpp"

#include <atomic>

#include "base/trace.hpp"
#include "kernels/present_rows.hpp"

namespace condjoin {

Matches as_matches(Found found) {
  if (const auto* picks = std::get_if<Picks>(&found)) return Matches(*picks);
  return std::get<Matches>(std::move(found));
}

size_t count_unmatched_left(const Found& found) {
  if (const auto* picks = std::get_if<Picks>(&found)) return picks->size() - count_present(*picks);
  return std::ranges::count(std::get<Matches>(found).counts(), 0);
}

void ShownRightRows::mark(std::span<const Row> rows) {
  uint8_t* shown = shown_.data();
  for (const Row row : rows) {
    if (row == kNoRow) continue;
    // Writing only once keeps the threads from taking the cache line from each other.
    const std::atomic_ref flag(shown[row]);
    if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
  }
}

void ShownRightRows::add(const Matches& matches) {
  if (shown_.empty()) return;
  const Phase phase("probe");
  matches.read(matches.parts(0, matches.counts().size(), false), false,
               [&](uint64_t, std::span<const Row>, std::span<const Row> right) { mark(right); });
}

void ShownRightRows::add(const Found& found) {
  const auto* picks = std::get_if<Picks>(&found);
  if (!picks) return add(std::get<Matches>(found));
  if (shown_.empty()) return;
  parallel_blocks(picks->size(), [&](size_t begin, size_t count) { mark({picks->data() + begin, count}); });
}

Buffer<Row> ShownRightRows::others() const {
  return rows_where(shown_.size(), [&](size_t row) { return shown_[row] == 0; });
}

}  // namespace condjoin
