// `order by` and `distinct` inside an aggregate, for columns of any key type.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

struct SortColumn {
  Column values;
  bool descending = false;
};

// The rows in order of the first column, then of the next, and last of row. Missing values come last in
// either direction.
Buffer<Row> rows_in_order(std::span<const SortColumn> columns);

// The rest is for rows in consecutive stretches: stretch i is the rows from starts[i] up to starts[i + 1].

// The same order within each stretch.
Buffer<Row> stretches_in_order(std::span<const SortColumn> columns, std::span<const uint32_t> starts);

// The values, with a null for each that came earlier in its stretch.
Column without_repeats(const Column& values, std::span<const uint32_t> starts);

}  // namespace condjoin
