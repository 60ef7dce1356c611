// An index of the right rows: given a block of boxes, it finds the positions inside each. A file each:
// scan_index, merge_index, sorted_index, interval_index and tree_index.
//
// A position is a place in the index's own order of the rows, which RowOrder maps back to a right row. In the
// costs that this folder states, there are n left rows and m right rows, and a group has g.
#pragma once

#include "index/arrangement.hpp"
#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"
#include "keys/ranking.hpp"

namespace condjoin {

// The matches of a block of left rows, where each row's are one stretch of the index: row first_row + i
// matches the positions from begins[i] up to ends[i], and nothing unless begins[i] < ends[i].
struct Runs {
  size_t first_row = 0;
  size_t count = 0;
  alignas(64) uint32_t begins[kBlockRows];
  alignas(64) uint32_t ends[kBlockRows];
  // Where each search ended in the block before. If the left rows are in order too, it goes on from there.
  std::vector<uint32_t> cursors;
};

class RightIndex {
 public:
  virtual ~RightIndex() = default;
  const std::shared_ptr<const RowOrder>& order() const { return order_; }
  // Box i is that of left row out.first_row() + i. Safe to call from several threads.
  virtual void probe(const Boxes& boxes, Goal goal, Pieces& out) const = 0;
  // The work that these boxes cause, where a sample cannot foresee it: rows tested in an interval index, and
  // nodes and leaves opened in a tree.
  virtual size_t steps(const Boxes&, Goal) const { return 0; }

 protected:
  std::shared_ptr<const RowOrder> order_;
};

// An index in which every box is one run, so that no row is ever tested.
class RunIndex : public RightIndex {
 public:
  virtual void find_runs(const Boxes& boxes, Runs& out) const = 0;
  // The same for a block of left rows, without making their boxes.
  virtual void find_runs(const LeftBoxes& left, size_t begin, size_t count, Runs& out) const = 0;
  void probe(const Boxes& boxes, Goal goal, Pieces& out) const final;
};

using ArrangementPtr = std::shared_ptr<const Arrangement>;

// Tests every row of the group, in the order of the arrangement.
std::unique_ptr<RightIndex> make_scan_index(ArrangementPtr rows);
// Every dimension is a range, and ascends in `rows`. There may be none.
std::unique_ptr<RightIndex> make_merge_index(ArrangementPtr rows);
// `rows` ascend in one dimension, where a box is a run or, under `!=`, two. The other dimensions are tested
// along it.
std::unique_ptr<RightIndex> make_sorted_index(ArrangementPtr rows, size_t dimension);

// Two dimensions, with one end each, that move together, as the starts and ends of intervals do.
struct IntervalRoles {
  // The rows are in order of this one, so that those in a box come first: descending if its shape is `from`.
  size_t sorted;
  // The running maximum is kept of this one.
  size_t reach;
};
// Unless `layered`, long intervals stay among the others, which is enough to find any one match.
std::unique_ptr<RightIndex> make_interval_index(const ArrangementPtr& rows,
                                                std::span<const Dimension> dimensions, IntervalRoles roles,
                                                bool layered);
// Blocks of nearby rows under a wide tree of bounding boxes, split along `split_dimensions`. With a
// ranking, a search for one match finds the best.
std::unique_ptr<RightIndex> make_tree_index(std::shared_ptr<const RightKeys> right,
                                            std::span<const size_t> split_dimensions, const Ranking* ranking);

// The positions of each group; empty for kNoGroup.
void group_ranges(std::span<const uint32_t> groups, std::span<const uint32_t> group_starts, uint32_t* begins,
                  uint32_t* ends);
void group_ranges(std::span<const uint32_t> groups, const RightKeys& right, uint32_t* begins, uint32_t* ends);

}  // namespace condjoin
