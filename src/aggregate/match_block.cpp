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
  return pieces.empty() || (pieces[0].is_run() && tags != 0 && repeats == 0);
}

// The least and the most of some positions. They are below 2^31, and signed numbers compare faster in
// vectors.
std::pair<uint32_t, uint32_t> extremes(const uint32_t* positions, size_t count) {
  int32_t least = INT32_MAX, most = 0;
  for (size_t i = 0; i < count; ++i) {
    least = std::min(least, static_cast<int32_t>(positions[i]));
    most = std::max(most, static_cast<int32_t>(positions[i]));
  }
  return {least, most};
}

bool is_valid(const MovingWindow& window) {
  return window.middle_begin <= window.middle_end &&
         window.head() + window.tail() <= MovingWindow::kMostSpread;
}

bool pays(const MovingWindow& window) {
  return window.rows >= kLeastRuns && window.head() + window.tail() <= kMostSpreadPerRun * window.rows;
}

// The longest window that starts at row `first`.
MovingWindow window_from(const MatchBlock& block, uint32_t first) {
  MovingWindow window{
      first, 1, block.begins[first], block.begins[first], block.ends[first], block.ends[first]};
  for (size_t i = first + 1, rows = block.rows(); i < rows; ++i) {
    const uint32_t begin = block.begins[i], end = block.ends[i];
    const MovingWindow longer{first,
                              window.rows + 1,
                              std::min(window.head_begin, begin),
                              std::max(window.middle_begin, begin),
                              std::min(window.middle_end, end),
                              std::max(window.tail_end, end)};
    if (!is_valid(longer)) break;
    window = longer;
  }
  return window;
}

// Whether at least half of the runs end near the one before. It is far quicker than looking for windows.
bool moves_in_steps(const MatchBlock& block) {
  uint32_t steps = 0;
  for (size_t i = 1, rows = block.rows(); i < rows; ++i)
    steps += std::abs(static_cast<int32_t>(block.ends[i] - block.ends[i - 1])) <= int32_t{kMostSpreadPerRun};
  return 2 * steps >= block.rows();
}

}  // namespace

void MatchBlock::count_matches(uint32_t* counts) const {
  if (begins) {
    std::transform(ends, ends + rows(), begins, counts, std::minus());
    return;
  }
  std::fill_n(counts, rows(), 0);
  for (const Piece& piece : pieces) counts[piece.row() - begin] += piece.count();
}

MatchBlock BlockMaker::of_pieces(std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) {
  if (!is_one_run_a_row(pieces)) return {.begin = begin, .end = end, .worker = worker, .pieces = pieces};
  begins_.grow(kBlockRows);
  ends_.grow(kBlockRows);
  std::fill_n(begins_.data(), end - begin, 0);
  std::fill_n(ends_.data(), end - begin, 0);
  for (const Piece& run : pieces) {
    begins_[run.row() - begin] = run.begin;
    ends_[run.row() - begin] = run.begin + run.content;
  }
  return {begin, end, worker, begins_.data(), ends_.data()};
}

MatchBlock BlockMaker::of_runs(const uint32_t* begins, const uint32_t* ends, size_t begin, size_t end,
                               size_t worker) {
  begins_.grow(kBlockRows);
  ends_.grow(kBlockRows);
#pragma omp simd
  for (size_t i = 0; i < end - begin; ++i) {
    const uint32_t run_begin = begins[i], run_end = ends[i];
    begins_[i] = run_begin < run_end ? run_begin : 0;
    ends_[i] = run_begin < run_end ? run_end : 0;
  }
  return {begin, end, worker, begins_.data(), ends_.data()};
}

void WindowFinder::find_windows(const MatchBlock& block) {
  if (!moves_in_steps(block)) return;
  const auto [head_begin, middle_begin] = extremes(block.begins, block.rows());
  const auto [middle_end, tail_end] = extremes(block.ends, block.rows());
  const MovingWindow whole{0,       static_cast<uint32_t>(block.rows()), head_begin, middle_begin, middle_end,
                           tail_end};
  if (is_valid(whole) && pays(whole)) return windows_.push_back(whole);
  for (uint32_t first = 0; first < block.rows();) {
    const MovingWindow window = window_from(block, first);
    if (pays(window)) windows_.push_back(window);
    first += window.rows;
  }
}

MatchBlock WindowFinder::sorted_out(const MatchBlock& matches) {
  MatchBlock block{matches.begin, matches.end, matches.worker, matches.begins, matches.ends, matches.pieces};
  uint64_t count = 0;
  if (!block.begins) {
    size_t runs = 0;
    for (const Piece& piece : block.pieces) {
      count += piece.count();
      runs += piece.is_run();
    }
    block.scattered = block.pieces;
    block.scattered_matches = count;
    block.has_scattered_runs = runs > 0;
    block.has_words = runs < block.pieces.size();
    return block;
  }
  windows_.clear();
  find_windows(block);
  scattered_.grow(kBlockRows);
  Piece* next = scattered_.data();
  size_t row = 0, rows_in_windows = 0;
  const auto scatter_until = [&, begins = block.begins, ends = block.ends,
                              first_row = block.begin](size_t end) {
    for (; row < end; ++row) {
      const uint32_t length = ends[row] - begins[row];
      *next = Piece::run(first_row + row, begins[row], length);
      next += length > 0;
      count += length;
    }
  };
  for (const MovingWindow& window : windows_) {
    scatter_until(window.first);
    row += window.rows;
    rows_in_windows += window.rows;
  }
  scatter_until(block.rows());
  block.windows = windows_;
  block.scattered = {scattered_.data(), next};
  block.scattered_matches = count;
  block.has_scattered_runs = !block.scattered.empty();
  block.is_all_windows = rows_in_windows == block.rows();
  return block;
}

}  // namespace condjoin
