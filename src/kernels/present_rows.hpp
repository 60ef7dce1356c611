// Tells rows from padding (kNoRow), a vector at a time.
#pragma once

#include "arrow/column.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

size_t count_present(std::span<const Row> rows);

// kNoRow if all are padding.
Row least_row(std::span<const Row> rows);

// Takes `first`, which none is below, off each row that is not padding. Returns one more than the greatest
// result.
Row rebase_rows(std::span<const Row> rows, Row first, Row* out);

// A bit for each of up to 64 rows, set unless the row is padding.
uint64_t present_bits(std::span<const Row> rows);

// Copies the rows to `positions` with 0 for padding, lists where that is in `padded`, and returns its length.
// `padded` needs room for kListSlack more than the rows.
size_t find_padding(std::span<const Row> rows, Row* positions, Row* padded);

// Writes first + i to `left` and picks[i] to `right` for each pick that is a row, or if `padded` for all.
// Returns their number. Both need room for kListSlack more than the picks.
size_t list_pairs(std::span<const Row> picks, Row first, bool padded, Row* left, Row* right);

// The bits first + rows[i] of a bitmap, and 0 for padding, for up to 64 rows. Bit `first` must exist.
uint64_t bits_at(const void* bitmap, size_t first, std::span<const Row> rows);

}  // namespace condjoin
