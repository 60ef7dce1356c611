// Prefix sums of values that arrive one at a time, for a sweep. It is a Fenwick tree with eight children a
// node: lane i of a node is the sum of the children before child i. A value is added with one vector step a
// level, and a prefix is one read a level. Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_SUM_TREE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_SUM_TREE_INL
#undef CONDJOIN_AGGREGATE_SUM_TREE_INL
#else
#define CONDJOIN_AGGREGATE_SUM_TREE_INL
#endif

#include "aggregate/state_lanes-inl.hpp"
#include "base/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// It has the methods of a RangeTree that a sweep uses.
template <Invertible Monoid>
class SumTree {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  explicit SumTree(std::span<const Value> leaves) : leaves_(leaves) {
    size_t nodes = 0;
    for (size_t last = leaves.size(); last > 0; last /= kLanes)
      starts_[levels_++] = std::exchange(nodes, nodes + last / kLanes + 1);
    nodes_ = Buffer<Node>(nodes);
  }

  // From all the leaves, in O(leaves).
  void build() {
    // The sum of each node of the level last built. The next level overwrites it from the front.
    Buffer<State> wholes(leaves_.size() / kLanes + 1);
    size_t children = leaves_.size();
    for (size_t level = 0, last = children; level < levels_; ++level, last /= kLanes) {
      for (size_t node = 0; node <= last / kLanes; ++node) {
        State sum = empty_state<Monoid>();
        for (size_t child = node * kLanes; child < (node + 1) * kLanes; ++child) {
          nodes_[starts_[level] + node].set(child % kLanes, sum);
          if (child < children)
            sum = Monoid::combine(sum, level == 0 ? Monoid::lift(leaves_[child]) : wholes[child]);
        }
        wholes[node] = sum;
      }
      children = last / kLanes + 1;
    }
    whole_ = before(leaves_.size());
  }

  // Call when a neutral leaf has been given a value.
  HWY_INLINE void insert(size_t at) {
    whole_ = Monoid::combine(whole_, Monoid::lift(leaves_[at]));
    Node everywhere;
    for (size_t i = 0; i < kLanes; ++i) everywhere.set(i, Monoid::lift(leaves_[at]));
    for (size_t level = 0, levels = levels_; level < levels; ++level, at /= kLanes)
      Ops::add(nodes_[starts_[level] + at / kLanes], Ops::masked(everywhere, at % kLanes + 1, kLanes));
  }

  HWY_INLINE void prefetch(size_t at) const {
    __builtin_prefetch(nodes_.data() + at / kLanes);
    __builtin_prefetch(nodes_.data() + starts_[1] + at / (kLanes * kLanes));
  }

  HWY_INLINE State fold(size_t begin, size_t end) const {
    // Most ranges of a sweep are open at one end.
    const State up_to_end = end == leaves_.size() ? whole_ : before(std::max(begin, end));
    return begin == 0 ? up_to_end : Monoid::without(up_to_end, before(begin));
  }

 private:
  using Ops = LaneOps<Monoid>;
  using Node = Lanes<State>;

  // The sum of the leaves [0, at).
  HWY_INLINE State before(size_t at) const {
    State sum = empty_state<Monoid>();
    for (size_t level = 0; level < levels_; ++level, at /= kLanes)
      sum = Monoid::combine(sum, nodes_[starts_[level] + at / kLanes].get(at % kLanes));
    return sum;
  }

  std::span<const Value> leaves_;
  State whole_{};
  Buffer<Node> nodes_;
  size_t levels_ = 0;
  size_t starts_[12] = {};  // the first node of each level; 8^11 is past the row limit
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
