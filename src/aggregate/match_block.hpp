// The matches of a few left rows, sorted out once for all the folds that read them.
//
// In a time series, neighbouring left rows have runs that overlap:
//
//     row 0   [------------------)
//     row 1      [-----------------)
//     row 2        [--------------------)
//             |head|   middle    | tail |
//
// Each run is a suffix of the head, the whole middle, and a prefix of the tail. One pass backwards over the
// head and one forwards over the tail give all those suffixes and prefixes, so a run costs O(1) with no tree
// and no subtraction. This is the "two stacks" way to slide a window (Tangwongsan, Hirzel and Schneider,
// 2017), a stack at a time. The runs may move in either direction, or to and fro.
#pragma once

#include <vector>

#include "base/block.hpp"
#include "index/pieces.hpp"

namespace condjoin {

// Consecutive rows of a block, whose runs all hold the positions [middle_begin, middle_end), which may be
// empty.
struct MovingWindow {
  // The most positions in a head and a tail together.
  static constexpr size_t kMostSpread = 2560;

  uint32_t first, rows;
  uint32_t head_begin, middle_begin, middle_end, tail_end;

  size_t head() const { return middle_begin - head_begin; }
  size_t tail() const { return tail_end - middle_end; }
};

struct MatchBlock {
  // The left rows. Everything else counts them from `begin`, but for the rows in pieces.
  size_t begin = 0, end = 0;
  size_t worker = 0;

  // The matches, in one of two forms. If no row has more than one run, the positions of row i are [begins[i],
  // ends[i]), and both are 0 if it has none. Otherwise `begins` is null, and there are pieces in order of
  // row.
  const uint32_t *begins = nullptr, *ends = nullptr;
  std::span<const Piece> pieces;

  // Once a WindowFinder has looked: the windows among the runs, in order, and how many matches are in none.
  std::span<const MovingWindow> windows;
  uint64_t loose_matches = 0;
  // Whether most runs lie near the one before, so that even loose matches are best read in the order of the
  // index.
  bool is_local = false;

  size_t rows() const { return end - begin; }
  void count_matches(uint32_t* counts) const;
  // The matches in the one form. Runs are written to `scratch`.
  std::span<const Piece> as_pieces(std::vector<Piece>& scratch) const;

  // Calls visit(i, its pieces) for each row i that has a match, in order.
  template <class Visit>
  void for_each_matched_row(const Visit& visit) const {
    for (size_t i = 0; begins && i < rows(); ++i) {
      const Piece run = Piece::run(begin + i, begins[i], ends[i] - begins[i]);
      if (run.content > 0) visit(i, std::span(&run, 1));
    }
    for (size_t first = 0, next = 0; first < pieces.size(); first = next) {
      while (next < pieces.size() && pieces[next].row() == pieces[first].row()) ++next;
      visit(pieces[first].row() - begin, pieces.subspan(first, next - first));
    }
  }
};

// A thread's memory for the runs of a MatchBlock, which is valid until the next one is made.
class BlockMaker {
 public:
  MatchBlock of_pieces(std::span<const Piece> pieces, size_t begin, size_t end, size_t worker);
  // A row has no match if its run does not begin before it ends.
  MatchBlock of_runs(const uint32_t* begins, const uint32_t* ends, size_t begin, size_t end, size_t worker);

 private:
  Buffer<uint32_t> begins_, ends_;
};

// The same for its windows.
class WindowFinder {
 public:
  MatchBlock with_windows(const MatchBlock& matches);

 private:
  std::vector<MovingWindow> windows_;
};

}  // namespace condjoin
