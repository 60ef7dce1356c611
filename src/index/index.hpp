#pragma once

#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"
#include "keys/ranking.hpp"

namespace condjoin {

// The right row at each position of an index.
struct RowOrder {
  Buffer<Row> rows;
  // A left row's pieces list its matches in order of right row, so they need no sorting.
  bool ascending;
  // Every row is at its own position, so `rows` need not be read.
  bool unmoved = false;
  // The number of positions.
  size_t size = rows.size();

  Row row_at(size_t position) const { return unmoved ? position : rows[position]; }
};

class Index {
 public:
  virtual ~Index() = default;

  const std::shared_ptr<const RowOrder>& order() const { return order_; }
  virtual void probe(const Boxes& boxes, Goal goal, Pieces& out) const = 0;
  // The work that these boxes cause, where a sample cannot foresee it: rows tested in an interval index, and
  // nodes and leaves opened in a tree.
  virtual size_t steps(const Boxes&, Goal) const { return 0; }

 protected:
  std::shared_ptr<const RowOrder> order_;
};

// In each of these, `right` must outlive the index.

// Tests every row of the group, in row order or, with a `ranking`, best first.
std::unique_ptr<Index> make_scan_index(const RightKeys& right, const Ranking* ranking);

// Sorted by one dimension, in which a box is a run; the other dimensions are tested along it. Ties are in row
// order.
std::unique_ptr<Index> make_sorted_index(const RightKeys& right, size_t dimension);

// For two one-sided dimensions that move together, as the starts and ends of intervals do.
std::unique_ptr<Index> make_interval_index(const RightKeys& right, size_t sorted_dimension,
                                           size_t reach_dimension, bool layered);

// Blocks of nearby rows under a wide tree of bounding boxes, split along `split_dimensions`.
std::unique_ptr<Index> make_tree_index(const RightKeys& right, std::span<const size_t> split_dimensions,
                                       const Ranking* ranking);

// The positions of each box's group; empty for a row that matches nothing.
void group_ranges(const Boxes& boxes, std::span<const uint32_t> group_starts, uint32_t* begins,
                  uint32_t* ends);

}  // namespace condjoin
