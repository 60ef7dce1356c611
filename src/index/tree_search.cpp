// Searches the tree of index/tree.hpp depth first, for all of a box's matches, for any one, or for the best.
#include "index/tree.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/tree_search.cpp"
#include <hwy/foreach_target.h>

#include "index/tree_box-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Border leaves are tested once about this many pieces wait.
constexpr size_t kWaitingPieces = 256;
constexpr size_t kPrefetchAhead = 4;
// Keys of at most this size stay in the cache, and are not fetched ahead.
constexpr size_t kCachedBytes = size_t{1} << 20;
constexpr size_t kBoxesPerInterruptCheck = 64;
// The best rank of a row that has no match yet.
constexpr uint32_t kNoRank = UINT32_MAX;

template <class Key>
class TreeSearch {
 public:
  explicit TreeSearch(const Tree& tree) : tree_(tree), box_(tree), dimensions_(tree.keys.size()) {}

  size_t run(const Boxes& boxes, const uint32_t* begins, const uint32_t* ends, Goal goal, Pieces& out) {
    for (size_t i = 0; i < boxes.count; ++i) {
      if (begins[i] == ends[i]) continue;
      if ((i + 1) % kBoxesPerInterruptCheck == 0) check_interrupt();
      box_.move_to(boxes, i, begins[i], ends[i]);
      row_ = out.first_row() + i;
      const size_t level = box_.top_level(), first = box_.first_node(level);
      if (goal == Goal::all) {
        all(level, first);
        if (waiting_ >= kWaitingPieces) test_waiting(boxes, out);
        continue;
      }
      best_rank_ = kNoRank;
      if (tree_.ranks.empty()) {
        any(level, first);
      } else {
        best(level, first);
      }
      Piece* next = out.open(row_, 1);
      *next = Piece::run(row_, best_position_, 1);
      out.commit(next + (best_rank_ != kNoRank));
    }
    test_waiting(boxes, out);
    return opened_;
  }

 private:
  using Nodes = typename BoxInTree<Key>::Nodes;

  HWY_INLINE Nodes classify(size_t level, size_t first) {
    ++opened_;
    return box_.classify(level, first);
  }

  HWY_INLINE uint64_t leaf_matches(size_t leaf) {
    ++opened_;
    return box_.leaf_matches(leaf);
  }

  // Lists the runs inside the box, and the leaves on its border as words that are yet to be tested.
  void all(size_t level, size_t first) {
    const Nodes nodes = classify(level, first);
    uint64_t inside = nodes.inside, border = nodes.border;
    if (inside != 0 || level == 0) {
      pieces_.grow(waiting_ + kFanOut, waiting_);
      Piece* next = &pieces_[waiting_];
      // Neighbouring nodes make one run.
      for (; inside != 0; inside = without_lowest_run(inside)) {
        const size_t node = std::countr_zero(inside), count = std::countr_one(inside >> node);
        *next++ = Piece::run(row_, (first + node) << shift_of(level), count << shift_of(level));
      }
      for (; level == 0 && border != 0; border &= border - 1) {
        const size_t leaf = first + std::countr_zero(border);
        *next++ = Piece::word(row_, leaf * kLeafRows, box_.leaf_in_group(leaf));
      }
      waiting_ = next - pieces_.data();
    }
    for (; border != 0; border &= border - 1) all(level - 1, (first + std::countr_zero(border)) * kFanOut);
  }

  // Leaves are most of a tree's memory. Testing many in one pass lets them be fetched ahead.
  void test_waiting(const Boxes& boxes, Pieces& out) {
    for (size_t p = 0; p < waiting_; ++p) {
      const size_t soon = pieces_[std::min(p + kPrefetchAhead, waiting_ - 1)].begin;
      for (size_t d = 0; prefetches_ && d < dimensions_; ++d) {
        for (size_t i = 0; i < kLeafRows; i += 64 / sizeof(Key)) __builtin_prefetch(box_.keys(d) + soon + i);
      }
      Piece piece = pieces_[p];
      const size_t box = piece.row() - out.first_row();
      for (size_t d = 0; !piece.is_run() && d < dimensions_; ++d)
        piece.content &=
            ~Outside<kLeafRows>(box_.keys(d) + piece.begin, boxes.low(d)[box], boxes.width(d)[box]);
      Piece* next = out.open(piece.row(), 1);
      *next = piece;
      out.commit(next + (piece.content != 0));
    }
    opened_ += std::exchange(waiting_, 0);
  }

  // Without a ranking, every match has rank 0, so the first one found ends the search.
  void any(size_t level, size_t first) {
    auto [inside, border] = classify(level, first);
    if (inside != 0) return offer(0, (first + std::countr_zero(inside)) << shift_of(level));
    for (; border != 0 && best_rank_ != 0; border &= border - 1) {
      const size_t node = first + std::countr_zero(border);
      if (level > 0) {
        any(level - 1, node * kFanOut);
      } else if (const uint64_t bits = leaf_matches(node)) {
        offer(0, node * kLeafRows + std::countr_zero(bits));
      }
    }
  }

  // Branch and bound: border nodes are opened best first, and only while they hold a rank better than the
  // best match so far.
  void best(size_t level, size_t first) {
    const uint32_t* ranks = &tree_.levels[level].best_ranks[first];
    auto [inside, border] = classify(level, first);
    if (inside != 0) {
      const size_t node = lowest(ranks, inside);
      offer(ranks[node], tree_.levels[level].best_positions[first + node]);
    }
    while ((border &= better<kFanOut>(ranks)) != 0) {
      const size_t node = lowest(ranks, border), begin = (first + node) * kLeafRows;
      border &= ~(uint64_t{1} << node);
      if (level > 0) {
        best(level - 1, (first + node) * kFanOut);
      } else if (const uint64_t bits = leaf_matches(first + node) & better<kLeafRows>(&tree_.ranks[begin])) {
        const size_t position = begin + lowest(&tree_.ranks[begin], bits);
        offer(tree_.ranks[position], position);
      }
    }
  }

  // A bit for each rank below the best so far, which is to say outside the range from that one up.
  template <size_t kCount>
  HWY_INLINE uint64_t better(const uint32_t* ranks) const {
    return Outside<kCount>(ranks, best_rank_, ~best_rank_);
  }

  // The set bit of `among` with the lowest rank. The rank goes above the bit's number, so that one minimum
  // finds it without a branch.
  static HWY_INLINE size_t lowest(const uint32_t* ranks, uint64_t among) {
    uint64_t found = UINT64_MAX;
    for (; among != 0; among &= among - 1)
      found = std::min(found, uint64_t{ranks[std::countr_zero(among)]} << 32 | std::countr_zero(among));
    return static_cast<uint32_t>(found);
  }

  HWY_INLINE void offer(uint32_t rank, size_t position) {
    best_position_ = rank < best_rank_ ? position : best_position_;
    best_rank_ = std::min(rank, best_rank_);
  }

  const Tree& tree_;
  BoxInTree<Key> box_;
  size_t dimensions_;
  size_t row_ = 0, best_position_ = 0;
  uint32_t best_rank_ = 0;
  bool prefetches_ = tree_.keys.arrays[0]->size() * dimensions_ > kCachedBytes;
  Buffer<Piece> pieces_{2 * kWaitingPieces};
  size_t waiting_ = 0, opened_ = 0;
};

size_t SearchTree(const Tree& tree, const Boxes& boxes, const uint32_t* begins, const uint32_t* ends,
                  Goal goal, Pieces& out) {
  if (tree.keys.wide) return TreeSearch<uint64_t>(tree).run(boxes, begins, ends, goal, out);
  return TreeSearch<uint32_t>(tree).run(boxes, begins, ends, goal, out);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(SearchTree);

size_t Tree::search(const Boxes& boxes, const uint32_t* begins, const uint32_t* ends, Goal goal,
                    Pieces& out) const {
  return HWY_DYNAMIC_DISPATCH(SearchTree)(*this, boxes, begins, ends, goal, out);
}

}  // namespace condjoin
#endif
