#include "exec/joiner.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/trace.hpp"

namespace condjoin {

Joiner::Joiner(JoinOptions options, size_t right_rows)
    : options_(std::move(options)),
      shown_(options_.pads_left() ? right_rows : 0, 0),
      matched_(options_.validate.one_per_right_row ? right_rows : 0, 0) {}

// Both checks stop at the first offender, so neither costs more than the pairs of a valid join.
void Joiner::validate(Search& search, size_t first_left_row) {
  if (options_.validate.one_per_left_row) {
    const Buffer<uint32_t> counts = search.counts();
    if (const auto* found = std::ranges::find_if(counts, [](uint32_t count) { return count > 1; });
        found != counts.end()) {
      fail(ErrorKind::value, "validation-failed",
           "Left row {} (counted from 0) matches {} right rows, and validate allows one. Remove the overlap "
           "from the right table, or drop validate and choose with keep.",
           first_left_row + (found - counts.begin()), with_commas(*found));
    }
  }
  if (!options_.validate.one_per_right_row) return;
  const auto prober = search.prober({Need::Purpose::compact});
  prober->probe_all(Goal::all, [&](std::span<const Piece> pieces, size_t, size_t, size_t) {
    for (const Piece& piece : pieces) {
      piece.for_each_position([&](uint32_t position) {
        const Row row = prober->order->rows[position];
        if (std::atomic_ref(matched_[row]).exchange(1, std::memory_order_relaxed) == 0) return;
        fail(ErrorKind::value, "validation-failed",
             "Right row {} (counted from 0) matches several left rows, left row {} among them, and validate "
             "allows one. Remove the overlap from the left table, or drop validate.",
             row, first_left_row + piece.row());
      });
    }
  });
}

Matches Joiner::select(Search& search, size_t first_left_row, const Matches::Policy& policy) {
  validate(search, first_left_row);
  if (lists_all_pairs()) return {search.prober({Need::Purpose::pairs}), policy};
  Buffer<Row> picks = search.pick(options_.left_only() ? Keep{Keep::Rule::any} : options_.keep);
  if (options_.how == How::anti)
    std::ranges::transform(picks, picks.data(), [](Row row) { return row == kNoRow ? 0 : kNoRow; });
  return Matches(picks);
}

void Joiner::mark(const Matches& matches) {
  if (!options_.pads_left()) return;
  const Phase phase("probe");
  matches.read(matches.parts(0, matches.counts().size(), false), false,
               [shown = shown_.data()](uint64_t, std::span<const Row>, std::span<const Row> right) {
                 for (const Row row : right) {
                   // Writing only once keeps the threads from taking the cache line from each other.
                   if (const std::atomic_ref flag(shown[row]); flag.load(std::memory_order_relaxed) == 0)
                     flag.store(1, std::memory_order_relaxed);
                 }
               });
}

Buffer<Row> Joiner::unmatched() const {
  return rows_where(shown_.size(), [&](size_t row) { return shown_[row] == 0; });
}

}  // namespace condjoin
