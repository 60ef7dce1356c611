// Loops over the cells of a text column, a block of views at a time.
#pragma once

#include "arrow/read.hpp"
#include "base/parallel.hpp"

namespace condjoin {

// The rows that one thread takes at a time.
inline constexpr size_t kTextTaskRows = 8192;

// Calls visit(first row, cells) for blocks that cover rows [begin, end) of a text column. Each but the last
// has a multiple of 64 rows. A null has no data pointer.
template <class Visit>
void for_each_text_block(const Column& text, size_t begin, size_t end, const Visit& visit) {
  std::array<std::string_view, 256> cells;
  for (; begin < end; begin += cells.size()) {
    const size_t count = std::min(cells.size(), end - begin);
    read_text(text, begin, count, cells.data());
    visit(begin, std::span<const std::string_view>(cells.data(), count));
  }
}

// Shows each valid cell to a copy of `start`, in parallel, and merges the copies into `total` in row order.
// A Summary has add_cell(cell) and merge(later). `start` is taken by value, since it may be `total` itself.
template <class Summary>
void summarize_text(const Column& text, const Summary start, Summary& total) {  // NOLINT(performance-*)
  std::vector<Summary> parts(ceil_div(text.size(), kTextTaskRows), start);
  parallel_ranges(text.size(), kTextTaskRows, [&](size_t begin, size_t end) {
    Summary part = start;
    for_each_text_block(text, begin, end, [&](size_t, auto cells) {
      for (const std::string_view cell : cells) {
        if (cell.data()) part.add_cell(cell);
      }
    });
    parts[begin / kTextTaskRows] = std::move(part);
  });
  for (const Summary& part : parts) total.merge(part);
}

}  // namespace condjoin
