#include "aggregate/match_block.hpp"

#include "aggregate/block_kernels.hpp"
#include "index/merge_search.hpp"

namespace condjoin {
namespace {

// A window pays if it has this many runs, and its head and tail have at most so many positions for each.
constexpr size_t kLeastRuns = 4;
constexpr size_t kMostSpreadPerRun = 16;

// Whether every piece is a run, and no row has two. It has no early exit, so that it can be vectorised.
bool is_one_run_a_row(std::span<const Piece> pieces) {
  uint32_t repeats = 0, tags = Piece::kRunFlag;
  for (size_t i = 1; i < pieces.size(); ++i) {
    repeats |= pieces[i].tagged_row == pieces[i - 1].tagged_row;
    tags &= pieces[i].tagged_row;
  }
  return pieces.empty() || (pieces[0].is_run() && tags != 0 && repeats == 0);
}

// Whether the runs share a middle, and the head and the tail fit FoldWindow's scratch memory.
bool is_valid(const MovingWindow& window) {
  return window.middle_begin <= window.middle_end &&
         window.head() + window.tail() <= MovingWindow::kMostSpread;
}

bool pays(const MovingWindow& window) {
  const bool has_matches = window.tail_end > 0;
  return has_matches && window.rows >= kLeastRuns &&
         window.head() + window.tail() <= kMostSpreadPerRun * window.rows;
}

// The longest window that starts at row `first`, where no run begins or ends before the one before it. Each
// test then fails from some row on, and is made only as often as it must be.
MovingWindow window_of_ascending(const MatchBlock& block, uint32_t first) {
  const uint32_t *begins = block.begins, *ends = block.ends;
  const auto up_to = [&](size_t end) {
    return MovingWindow{first,         static_cast<uint32_t>(end - first),
                        begins[first], begins[end - 1],
                        ends[first],   ends[end - 1]};
  };
  const size_t rows = block.rows(), middle_end = ends[first];
  size_t end = first + 1;
  constexpr size_t kStride = 8;
  while (end + kStride <= rows && begins[end + kStride - 1] <= middle_end) end += kStride;
  const size_t limit = std::min(rows, end + kStride);
  end += std::count_if(begins + end, begins + limit, [=](uint32_t begin) { return begin <= middle_end; });
  if (!is_valid(up_to(end)))
    end = first_failing(first + 1, end, [&](size_t row) { return is_valid(up_to(row + 1)); });
  return up_to(end);
}

// The same for any runs.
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

}  // namespace

void MatchBlock::count_matches(uint32_t* counts) const {
  if (begins) return run_lengths(rows(), begins, ends, counts);
  count_by_row(pieces, begin, {counts, rows()});
}

std::span<const Piece> MatchBlock::as_pieces(std::vector<Piece>& scratch) const {
  if (!begins) return pieces;
  scratch.clear();
  for_each_matched_row([&](size_t, std::span<const Piece> run) { scratch.push_back(run[0]); });
  return scratch;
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
  copy_runs(end - begin, begins, ends, begins_.data(), ends_.data());
  return {begin, end, worker, begins_.data(), ends_.data()};
}

MatchBlock WindowFinder::with_windows(const MatchBlock& matches) {
  MatchBlock block{matches.begin, matches.end, matches.worker, matches.begins, matches.ends, matches.pieces};
  for (const Piece& piece : block.pieces) block.loose_matches += piece.count();
  if (!block.begins || block.rows() == 0) return block;

  const auto rows = static_cast<uint32_t>(block.rows());
  const RunSurvey runs = survey_runs(rows, block.begins, block.ends, kMostSpreadPerRun);
  block.loose_matches = runs.matches;
  if (runs.matches < rows) return block;  // too few for windows to pay
  windows_.clear();
  const MovingWindow whole{0, rows, runs.least_begin, runs.most_begin, runs.least_end, runs.most_end};
  if (is_valid(whole) && pays(whole)) {
    windows_.push_back(whole);
    block.loose_matches = 0;
  } else if (2 * runs.small_steps >= rows) {
    // At least half of the runs end near the one before, so shorter windows are sought, greedily.
    block.loose_matches = 0;
    block.is_local = true;
    for (uint32_t first = 0; first < rows;) {
      const MovingWindow window =
          runs.falls == 0 ? window_of_ascending(block, first) : window_from(block, first);
      first += window.rows;
      if (pays(window)) {
        windows_.push_back(window);
      } else {
        for (size_t i = window.first; i < first; ++i) block.loose_matches += block.ends[i] - block.begins[i];
      }
    }
  }
  block.windows = windows_;
  return block;
}

}  // namespace condjoin
