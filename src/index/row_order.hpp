// Which right row stands at each position of an index.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

struct RowOrder {
  RowOrder(Buffer<Row> listed, bool ascends)
      : rows(std::move(listed)), size(rows.size()), ascending(ascends) {}

  // Every row at its own position, in no memory.
  static RowOrder as_they_stand(size_t rows) {
    RowOrder order({}, true);
    order.size = rows;
    order.unmoved = true;
    return order;
  }

  Row row_at(size_t position) const { return unmoved ? static_cast<Row>(position) : rows[position]; }

  // Empty if `unmoved`.
  Buffer<Row> rows;
  size_t size;
  // Whether the rows ascend within each group. Then a left row's pieces list its matches in order of right
  // row, so they need no sorting.
  bool ascending;
  bool unmoved = false;
};

}  // namespace condjoin
