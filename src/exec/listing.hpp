// From pieces to right rows in the promised order. Outputs must be Buffers: these write past their ends.
#pragma once

#include "index/pieces.hpp"
#include "index/row_order.hpp"

namespace condjoin {

// A left row with up to this many matches is sorted by comparing neighbours, and one with more by a vector
// sort.
inline constexpr size_t kShortList = 48;
inline constexpr size_t kListMargin = kShortList + 16;

// The right row of every position, in the order of the pieces.
void list_positions(std::span<const Piece> pieces, const RowOrder& order, Row* out);

// first_row + i, max(counts[i], least) times for each i, which makes `total`.
void repeat_rows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out);

class RowLister {
 public:
  // Writes the `total` matches in `pieces`, sorted by left and then right row. `counts` has each left row's
  // share.
  void list(std::span<const Piece> pieces, std::span<const uint32_t> counts, size_t total,
            const RowOrder& order, Row* out);

 private:
  Buffer<Row> owners_, unsorted_;
};

}  // namespace condjoin
