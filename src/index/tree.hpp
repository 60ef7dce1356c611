// The tree strategy: leaves of nearby right rows under a wide tree of bounding boxes, as in a packed R-tree.
// Every node's box holds the keys of all its rows, so a search is right in any order of the rows. In k-d
// order it opens O(g^(1 - 1/k)) leaves at worst, in k dimensions. Given the order, it is built in O(m).
#pragma once

#include "index/kd_order.hpp"
#include "index/right_index.hpp"
#include "keys/left_boxes.hpp"
#include "keys/ranking.hpp"

namespace condjoin {

// A node of this level covers 2^shift_of(level) positions.
inline size_t shift_of(size_t level) {
  return std::countr_zero(kLeafRows) + level * std::countr_zero(kFanOut);
}

// Calls summarize(node, first child, end of children) for each node over `children`, in parallel.
template <class Summarize>
void for_each_node(size_t children, size_t fan_out, const Summarize& summarize) {
  parallel_ranges(ceil_div(children, fan_out), kLightGrain / fan_out, [&](size_t begin, size_t end) {
    for (size_t node = begin; node < end; ++node)
      summarize(node, node * fan_out, std::min(children, (node + 1) * fan_out));
  });
}

// Node i of level k covers the positions from i * kLeafRows * kFanOut^k, whatever the groups are: a search
// clips nodes to its group.
struct Tree {
  struct Level {
    // The least and the greatest key of node i in dimension d are at (2 * d) * stride + i and a stride later.
    Buffer<std::byte> bounds;
    size_t stride;
    // With a ranking: each node's lowest rank, and where it is.
    Buffer<uint32_t> best_ranks, best_positions;
  };

  // `rows` are those that can match, in order of group. `ranking` may be null.
  Tree(const RightKeys& right, std::span<const Row> rows, const Ranking* ranking);

  KeyColumns keys;            // by position
  Buffer<uint32_t> ranks;     // by position; empty without a ranking
  std::vector<Level> levels;  // the leaves first

  // Takes nodes inside a box whole, skips those outside it, and tests rows only on its border. Box i's group
  // has the positions from begins[i] up to ends[i]. Returns how many nodes and leaves it opened.
  size_t search(const Boxes& boxes, const uint32_t* begins, const uint32_t* ends, Goal goal,
                Pieces& out) const;
};

// The tree strategy over rows in a given order, which is that of their groups.
std::unique_ptr<RightIndex> make_tree_index(std::shared_ptr<const RightKeys> right, Buffer<Row> rows);

}  // namespace condjoin
