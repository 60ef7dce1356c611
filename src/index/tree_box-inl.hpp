// Tests the nodes and leaves of a tree against one left row's box. Included once for each Highway target.
#if defined(CONDJOIN_INDEX_TREE_BOX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_INDEX_TREE_BOX_INL
#undef CONDJOIN_INDEX_TREE_BOX_INL
#else
#define CONDJOIN_INDEX_TREE_BOX_INL
#endif

#include "index/lanes-inl.hpp"
#include "index/tree.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Whether a node's keys pass through `low` on their way from the least to the greatest.
template <class Key>
struct WrapsTest {
  const Key *least, *most;
  Key low;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, size_t i) const {
    return hn::Gt(hn::Sub(hn::LoadU(tag, least + i), hn::Set(tag, low)),
                  hn::Sub(hn::LoadU(tag, most + i), hn::Set(tag, low)));
  }
};

template <class Key>
class BoxInTree {
 public:
  // A bit for each node.
  struct Nodes {
    uint64_t inside;  // all its rows match
    uint64_t border;  // some may
  };

  explicit BoxInTree(const Tree& tree) : tree_(tree), dimensions_(tree.keys.size()) {
    for (size_t d = 0; d < dimensions_; ++d) tests_[d].keys = static_cast<const Key*>(tree.keys[d].data);
  }

  // Takes box i, whose group has the positions [begin, end). There is at least one.
  HWY_INLINE void move_to(const Boxes& boxes, size_t i, size_t begin, size_t end) {
    begin_ = begin;
    end_ = end;
    for (size_t d = 0; d < dimensions_; ++d) {
      tests_[d].low = boxes.low(d)[i];
      tests_[d].width = boxes.width(d)[i];
    }
  }

  // A search starts at the lowest level where 16 nodes cover the group, with the first of those.
  HWY_INLINE size_t top_level() const {
    size_t level = 0;
    while (((end_ - 1) >> shift_of(level)) - (begin_ >> shift_of(level)) >= kFanOut) ++level;
    return level;
  }
  HWY_INLINE size_t first_node(size_t level) const { return begin_ >> shift_of(level); }

  // Of the 16 nodes from `first`. One that the group covers only in part is on the border.
  HWY_INLINE Nodes classify(size_t level, size_t first) const {
    const size_t shift = shift_of(level), stride = tree_.levels[level].stride,
                 round_up = (size_t{1} << shift) - 1;
    const Key* least = reinterpret_cast<const Key*>(tree_.levels[level].bounds.data()) + first;
    uint64_t touched = window(begin_ >> shift, (end_ + round_up) >> shift, first, kFanOut);
    uint64_t inside = window((begin_ + round_up) >> shift, end_ >> shift, first, kFanOut);
    for (size_t d = 0; d < dimensions_; ++d, least += 2 * stride) {
      const Test& test = tests_[d];
      // A node meets the range if it holds the range's low edge or starts within the range. It lies inside if
      // it does not cross that edge and ends within the range.
      const uint64_t wraps = BitsOf<Key, kFanOut>(WrapsTest<Key>{least, least + stride, test.low});
      touched &= wraps | ~Outside<kFanOut>(least, test.low, test.width);
      inside &= ~(wraps | Outside<kFanOut>(least + stride, test.low, test.width));
    }
    return {inside, touched & ~inside};
  }

  // A bit for each of a leaf's rows that is in the group, and for each that is in the box too.
  HWY_INLINE uint64_t leaf_in_group(size_t leaf) const {
    return window(begin_, end_, leaf * kLeafRows, kLeafRows);
  }
  HWY_INLINE uint64_t leaf_matches(size_t leaf) const {
    uint64_t bits = leaf_in_group(leaf);
    for (size_t d = 0; d < dimensions_; ++d)
      bits &= ~Outside<kLeafRows>(tests_[d].keys + leaf * kLeafRows, tests_[d].low, tests_[d].width);
    return bits;
  }

  const Key* keys(size_t dimension) const { return tests_[dimension].keys; }

 private:
  struct Test {
    const Key* keys;
    Key low, width;
  };

  // Bits [from - first, to - first) of a word of `bits` bits.
  static HWY_INLINE uint64_t window(int64_t from, int64_t to, int64_t first, int64_t bits) {
    return ((uint64_t{1} << std::clamp<int64_t>(to - first, 0, bits)) - 1) &
           ~uint64_t{0} << std::clamp<int64_t>(from - first, 0, bits);
  }

  const Tree& tree_;
  size_t dimensions_;
  size_t begin_ = 0, end_ = 0;
  Test tests_[kMaxDimensions];
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
