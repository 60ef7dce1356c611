// Turns pieces into right rows in the promised order: by left row, and then by right row. These functions
// store whole vectors, and so write past the end of `out`, which must lie in a Buffer.
#pragma once

#include "index/pieces.hpp"
#include "index/row_order.hpp"

namespace condjoin {

// Up to this many matches of a left row are sorted by comparing neighbours, and more by a vector sort.
inline constexpr size_t kShortList = 48;
// The most rows in one vector.
inline constexpr size_t kListLanes = 16;
// How far before and after the matches that comparison reads.
inline constexpr size_t kListMargin = kShortList + kListLanes;

// The right row of every position, in the order of the pieces.
void list_positions(std::span<const Piece> pieces, const RowOrder& order, Row* out);

// Writes the left row first_row + i once for each of its counts[i] matches, and at least `least` times. That
// makes `total` rows in all.
void repeat_rows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out);

// One thread's scratch memory for listing.
class RowLister {
 public:
  // Writes the `total` matches in `pieces`, sorted by left and then right row. `counts` has each left row's
  // share. It costs O(total) if the order is ascending, and otherwise a sort of each left row's matches.
  void list(std::span<const Piece> pieces, std::span<const uint32_t> counts, size_t total,
            const RowOrder& order, Row* out);

 private:
  // For each match: its left row, counted from 0, and its right row. Each has a margin at both ends.
  Buffer<Row> owners_, unsorted_;
  Buffer<int32_t> places_;
};

}  // namespace condjoin
