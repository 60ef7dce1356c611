// A filter's answer as a bit for each row, and taking the rows that it keeps.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// A bit for each row of a table. The bits after the last row are 0.
using RowMask = Buffer<uint64_t>;

size_t count_rows(std::span<const uint64_t> mask);

// Writes first + i for each of the `count` set bits i of `words`, and up to kListSlack rows of no meaning.
inline constexpr size_t kListSlack = 16;
void list_rows(std::span<const uint64_t> words, size_t count, Row first, Row* rows);

// The rows whose bit is set, in order. If that is all of them, nothing is copied.
Table take_where(const Table& table, const RowMask& mask);
Column take_where(const Column& column, const RowMask& mask);

}  // namespace condjoin
