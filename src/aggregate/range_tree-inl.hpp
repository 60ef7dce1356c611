// A segment tree with eight children a node, which folds any range of values in O(log m).
//
// Included once for each Highway target. The loops over lanes are plain, for the compiler to vectorise, and
// always have eight, so floats round the same with every instruction set.
#if defined(CONDJOIN_AGGREGATE_RANGE_TREE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_RANGE_TREE_INL
#undef CONDJOIN_AGGREGATE_RANGE_TREE_INL
#else
#define CONDJOIN_AGGREGATE_RANGE_TREE_INL
#endif

#include <hwy/highway.h>

#include "aggregate/monoids.hpp"
#include "base/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

inline constexpr size_t kLanes = 8;
// How many ranges ahead of the one in hand a loop asks the memory for.
inline constexpr size_t kPrefetchAhead = 12;

template <class State>
struct Lanes {
  using Number = State;
  Number numbers[kLanes];

  HWY_INLINE State get(size_t i) const { return numbers[i]; }
  HWY_INLINE void set(size_t i, State state) { numbers[i] = state; }
  static HWY_INLINE State either(bool first, State a, State b) { return first ? a : b; }
};

template <class T>
struct Lanes<Two<T>> {
  using Number = T;
  Number firsts[kLanes], seconds[kLanes];

  HWY_INLINE Two<T> get(size_t i) const { return {firsts[i], seconds[i]}; }
  HWY_INLINE void set(size_t i, Two<T> state) {
    firsts[i] = state.first;
    seconds[i] = state.second;
  }
  static HWY_INLINE Two<T> either(bool first, Two<T> a, Two<T> b) {
    return {first ? a.first : b.first, first ? a.second : b.second};
  }
};

// Values under an 8-way tree of partial results. A range takes two masked nodes a level, with no branch but
// the loop's.
template <class Monoid>
class RangeTree {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;
  using Node = Lanes<State>;

  // The lowest levels are built in parts of this many leaves, which threads can share.
  static constexpr size_t kPartLevels = 3;
  static constexpr size_t kPartLeaves = kLanes * kLanes * kLanes * kLanes * kLanes;

  // The leaves are not copied, and no memory past them is read.
  explicit RangeTree(std::span<const Value> leaves) : leaves_(leaves.data()), size_(leaves.size()) {
    size_t nodes = 0;
    for (size_t entries = size_ / kLanes; entries > 0; entries /= kLanes)
      starts_[levels_++] = std::exchange(nodes, nodes + entries / kLanes + 1);
    starts_[levels_] = nodes;
    nodes_ = Buffer<Node>(nodes);
  }

  size_t parts() const { return size_ / kPartLeaves + 1; }
  void build_part(size_t part) {
    size_t entries = kPartLeaves / kLanes;
    for (size_t level = 0; level < std::min(levels_, kPartLevels); ++level, entries /= kLanes)
      build_entries(level, part * entries, (part + 1) * entries);
  }
  // Call after every part is built.
  void build_top() {
    for (size_t level = kPartLevels; level < levels_; ++level) build_entries(level, 0, size_);
    std::fill_n(last_leaves_, kLanes, Monoid::kNeutral);
    std::copy(leaves_ + size_ / kLanes * kLanes, leaves_ + size_, last_leaves_);
  }

  // Call when a neutral leaf has been given a value.
  HWY_INLINE void insert(size_t at) {
    if (at / kLanes == size_ / kLanes) {
      last_leaves_[at % kLanes] = leaves_[at];
      return;
    }
    const State state = Monoid::lift(leaves_[at]);
    for (size_t level = 0; level < levels_; ++level) {
      at /= kLanes;
      Node& node = nodes_[starts_[level] + at / kLanes];
      node.set(at % kLanes, Monoid::combine(node.get(at % kLanes), state));
    }
  }

  HWY_INLINE void prefetch(size_t at) const {
    __builtin_prefetch(&leaves_[at]);
    const char* node = reinterpret_cast<const char*>(nodes_.data() + at / (kLanes * kLanes));
    for (size_t line = 0; line < sizeof(Node); line += 64) __builtin_prefetch(node + line);
  }

  HWY_INLINE State fold(size_t begin, size_t end) const { return reduce(lanes_of(begin, end)); }

  // Eight partial results, to be combined in any order.
  HWY_INLINE Node lanes_of(size_t begin, size_t end) const {
    Node sum = masked(lifted(begin / kLanes), head(begin, end));
    add(sum, masked(lifted(end / kLanes), tail(begin, end)));
    for (const size_t* start = starts_; (begin = begin / kLanes + 1) < (end /= kLanes); ++start) {
      Node part = masked(nodes_[*start + begin / kLanes], head(begin, end));
      add(part, masked(nodes_[*start + end / kLanes], tail(begin, end)));
      add(sum, part);
    }
    return sum;
  }

  // Lane i is the whole of nodes[i]. One reduction is a long chain of steps; eight at once cost little more.
  static HWY_INLINE Node reduce_each(const Node* nodes) {
    Node whole;
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) {
      const auto pair = [&node = nodes[i]](size_t lane) {
        return Monoid::combine(node.get(lane), node.get(lane + 1));
      };
      whole.set(i, Monoid::combine(Monoid::combine(pair(0), pair(2)), Monoid::combine(pair(4), pair(6))));
    }
    return whole;
  }

  // Reads every value, eight at a time, and needs no tree.
  static HWY_INLINE State fold_straight(std::span<const Value> values) {
    Node sum = neutral();
    size_t done = 0;
    for (; done + kLanes <= values.size(); done += kLanes) add(sum, lift_lanes(&values[done]));
    State state = done > 0 ? reduce(sum) : empty_state<Monoid>();
    for (const Value& value : values.subspan(done)) state = Monoid::combine(state, Monoid::lift(value));
    return state;
  }

 private:
  // As wide as the numbers, so that a comparison gives a mask for them.
  using LaneIndex = std::conditional_t<sizeof(typename Node::Number) == 4, int32_t, int64_t>;
  using LaneRange = std::pair<LaneIndex, LaneIndex>;

  // The lanes of [begin, end) in the node where it begins, and in the one where it ends if that is another.
  static HWY_INLINE LaneRange head(size_t begin, size_t end) {
    return {begin % kLanes, end - begin / kLanes * kLanes};
  }
  static HWY_INLINE LaneRange tail(size_t begin, size_t end) {
    const bool is_another_node = end / kLanes > begin / kLanes;
    return {0, end % kLanes * is_another_node};
  }

  static HWY_INLINE Node neutral() {
    Node node;
    for (size_t i = 0; i < kLanes; ++i) node.set(i, empty_state<Monoid>());
    return node;
  }

  // Entry i of a level is the whole of node i of the level below. Only full nodes have an entry; the lanes
  // after the last entry are neutral.
  void build_entries(size_t level, size_t begin, size_t end) {
    const size_t entries = size_ >> (std::countr_zero(kLanes) * (level + 1));
    Node* nodes = &nodes_[starts_[level]];
    for (size_t first = begin; first < std::min(end, entries + 1); first += kLanes) {
      Node children[kLanes];
      for (size_t i = 0; i < kLanes; ++i) {
        if (first + i >= entries) {
          children[i] = neutral();
        } else {
          children[i] = level == 0 ? lifted(first + i) : nodes_[starts_[level - 1] + first + i];
        }
      }
      nodes[first / kLanes] = reduce_each(children);
    }
  }

  HWY_INLINE Node lifted(size_t block) const {
    return lift_lanes(block == size_ / kLanes ? last_leaves_ : leaves_ + block * kLanes);
  }

  static HWY_INLINE Node lift_lanes(const Value* values) {
    Node node;
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) node.set(i, Monoid::lift(values[i]));
    return node;
  }

  static HWY_INLINE Node masked(const Node& node, LaneRange range) {
    const LaneIndex from = range.first, to = range.second;
    Node result;
#pragma omp simd
    for (LaneIndex i = 0; i < LaneIndex{kLanes}; ++i)
      result.set(i, Node::either((i >= from) & (i < to), node.get(i), empty_state<Monoid>()));
    return result;
  }

  static HWY_INLINE void add(Node& sum, const Node& more) {
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) sum.set(i, Monoid::combine(sum.get(i), more.get(i)));
  }

  static HWY_INLINE State reduce(const Node& node) {
    Node half;
#pragma omp simd
    for (size_t i = 0; i < kLanes / 2; ++i)
      half.set(i, Monoid::combine(node.get(i), node.get(i + kLanes / 2)));
    return Monoid::combine(Monoid::combine(half.get(0), half.get(2)),
                           Monoid::combine(half.get(1), half.get(3)));
  }

  const Value* leaves_;
  Value last_leaves_[kLanes];  // those after the last full eight, and then neutral ones
  Buffer<Node> nodes_;
  size_t size_;
  size_t levels_ = 0;
  size_t starts_[12];  // the first node of each level; 8^11 is past the row limit
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
