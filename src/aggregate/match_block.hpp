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

#include "index/pieces.hpp"

namespace condjoin {

// Runs of consecutive pieces that all hold the positions [middle_begin, middle_end), which may be empty.
struct MovingWindow {
  // The most positions in a head and a tail together.
  static constexpr size_t kMostSpread = 2560;

  std::span<const Piece> runs;
  uint32_t head_begin, middle_begin, middle_end, tail_end;
};

struct MatchBlock {
  // The left rows.
  size_t begin = 0, end = 0;
  size_t worker = 0;
  std::span<const Piece> pieces;

  // Each piece is in one window or among the scattered ones. A row in a window has no other piece.
  std::span<const MovingWindow> windows;
  std::span<const Piece> scattered;
  uint64_t scattered_matches = 0;
  bool has_scattered_runs = false, has_words = false;

  size_t rows() const { return end - begin; }
};

// A thread's memory for the lists of a MatchBlock.
class WindowFinder {
 public:
  // Sets the windows and the scattered pieces from `block.pieces`. They are valid until the next call.
  void sort_out(MatchBlock& block);

 private:
  void find_windows(std::span<const Piece> runs);

  std::vector<MovingWindow> windows_;
  std::vector<Piece> scattered_;
};

}  // namespace condjoin
