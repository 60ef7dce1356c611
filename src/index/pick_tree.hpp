// A tree of bounding boxes whose nodes also know how good their rows can be: their lowest rank and, for a
// ranking by distance, the extent of their coordinates.
//
// Layer 0 has an entry for each position, and layer k + 1 one for each node of the tree's level k.
#pragma once

#include "index/taken_rows.hpp"
#include "index/tree.hpp"
#include "keys/distances.hpp"

namespace condjoin {

// The rank of a row that cannot be picked, because it is taken or lacks a coordinate.
inline constexpr uint32_t kAbsentRank = UINT32_MAX;

// The range of the ranks in each entry of each layer, without the absent rows.
class TreeRanks {
 public:
  TreeRanks(Buffer<uint32_t> by_position, size_t levels);

  // kAbsentRank for an entry that has no row left.
  const uint32_t* least(size_t layer) const { return least_[layer].data(); }
  // Means nothing for such an entry.
  const uint32_t* most(size_t layer) const { return layer == 0 ? least(0) : most_[layer].data(); }

  // Makes a row absent. O(log m).
  void remove(size_t position);

 private:
  // Returns whether the node changed.
  bool summarize(size_t layer, size_t node);

  std::vector<Buffer<uint32_t>> least_, most_;
};

class PickTree {
 public:
  // `distance` may be null. With one, `ranking` breaks its ties.
  PickTree(std::shared_ptr<const RightKeys> right, std::shared_ptr<const Ranking> ranking,
           const Distance* distance);

  const RightKeys& right() const { return *right_; }
  const Ranking& ranking() const { return *ranking_; }
  const std::shared_ptr<const RowOrder>& order() const { return order_; }
  const Tree& boxes() const { return *boxes_; }
  const TreeRanks& ranks() const { return *ranks_; }
  // The same without the taken rows.
  TreeRanks ranks_without(const TakenRows& taken) const;

  // The range of one coordinate in each entry of a layer. In layer 0 the two are the same.
  struct Extent {
    const Coordinate* least;
    const Coordinate* most;
  };
  // One for each coordinate.
  const Extent* extents(size_t layer) const { return extents_.data() + layer * coordinates_; }

 private:
  template <class Number>
  void add_extents(std::span<const CoordinateColumn> columns);

  std::shared_ptr<const RightKeys> right_;
  std::shared_ptr<const Ranking> ranking_;
  std::shared_ptr<const RowOrder> order_;
  std::unique_ptr<const Tree> boxes_;
  std::unique_ptr<const TreeRanks> ranks_;
  size_t coordinates_ = 0;
  std::vector<Extent> extents_;
  std::vector<Buffer<Coordinate>> storage_;
};

}  // namespace condjoin
