#pragma once

#include "index/kd_order.hpp"
#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"

namespace condjoin {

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

  KeyColumns keys;
  Buffer<uint32_t> ranks;  // by position; empty without a ranking
  std::vector<Level> levels;

  // Takes nodes inside a box whole, skips those outside it, and tests rows only on its border. Returns
  // how many nodes and leaves it opened.
  size_t search(const Boxes& boxes, const uint32_t* begins, const uint32_t* ends, Goal goal,
                Pieces& out) const;
};

}  // namespace condjoin
