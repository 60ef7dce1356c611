#include "aggregate/match_block.hpp"

namespace condjoin {
namespace {

// A window pays if it has this many runs, and its head and tail have at most so many positions for each.
constexpr size_t kLeastRuns = 4;
constexpr size_t kMostSpreadPerRun = 16;

bool is_one_run_a_row(std::span<const Piece> pieces) {
  uint32_t repeats = 0, tags = Piece::kRunFlag;
  for (size_t i = 1; i < pieces.size(); ++i) {
    repeats |= pieces[i].tagged_row == pieces[i - 1].tagged_row;
    tags &= pieces[i].tagged_row;
  }
  return !pieces.empty() && pieces[0].is_run() && tags != 0 && repeats == 0;
}

// The longest window that starts with the first of `runs`.
MovingWindow first_window(std::span<const Piece> runs) {
  uint32_t head_begin = runs[0].begin, middle_begin = head_begin;
  uint32_t middle_end = runs[0].begin + runs[0].content, tail_end = middle_end;
  size_t count = 1;
  for (; count < runs.size(); ++count) {
    const uint32_t begin = runs[count].begin, end = begin + runs[count].content;
    const uint32_t least_begin = std::min(head_begin, begin), most_begin = std::max(middle_begin, begin);
    const uint32_t least_end = std::min(middle_end, end), most_end = std::max(tail_end, end);
    if (most_begin > least_end ||
        (most_begin - least_begin) + (most_end - least_end) > MovingWindow::kMostSpread)
      break;
    head_begin = least_begin;
    middle_begin = most_begin;
    middle_end = least_end;
    tail_end = most_end;
  }
  return {runs.first(count), head_begin, middle_begin, middle_end, tail_end};
}

}  // namespace

void WindowFinder::find_windows(std::span<const Piece> runs) {
  const Piece* unsorted = runs.data();
  for (size_t next = 0; next < runs.size();) {
    const MovingWindow window = first_window(runs.subspan(next));
    const size_t count = window.runs.size();
    const size_t spread = (window.middle_begin - window.head_begin) + (window.tail_end - window.middle_end);
    next += count;
    if (count < kLeastRuns || spread > kMostSpreadPerRun * count) continue;
    windows_.push_back(window);
    scattered_.insert(scattered_.end(), unsorted, window.runs.data());
    unsorted = runs.data() + next;
  }
  if (!windows_.empty()) scattered_.insert(scattered_.end(), unsorted, runs.data() + runs.size());
}

void WindowFinder::sort_out(MatchBlock& block) {
  windows_.clear();
  scattered_.clear();
  if (is_one_run_a_row(block.pieces)) find_windows(block.pieces);
  block.windows = windows_;
  block.scattered = windows_.empty() ? block.pieces : scattered_;
  uint64_t matches = 0;
  size_t runs = 0;
  for (const Piece& piece : block.scattered) {
    matches += piece.count();
    runs += piece.is_run();
  }
  block.scattered_matches = matches;
  block.has_scattered_runs = runs > 0;
  block.has_words = runs < block.scattered.size();
}

}  // namespace condjoin
