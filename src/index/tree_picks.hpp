// Picks by a best-first search of a tree. A node is opened only if it meets the left row's box and could hold
// a better match than the last of those found, so a row costs about O(k + log m), plus the box's border.
#pragma once

#include "index/pair_order.hpp"
#include "index/pick_search.hpp"
#include "index/pick_tree.hpp"

namespace condjoin {

struct TreePicks {
  std::shared_ptr<const PickTree> tree;
  std::shared_ptr<const LeftBoxes> boxes;
  // The one that the tree was built with. Without one, the tree's ranking alone decides.
  std::optional<Distance> distance;
  // What a pair in the box must still pass, read at pairs. May be null.
  ValuesPtr residual;
  // Set if the ties of the distance are broken by values that read the left side, which no tree can rank.
  std::shared_ptr<const PairOrder> tie_breaker;
};

std::unique_ptr<PickSearch> make_tree_search(TreePicks picks);

}  // namespace condjoin
