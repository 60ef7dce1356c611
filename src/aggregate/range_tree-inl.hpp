// Included once for each Highway target. The loops over lanes are plain, for the compiler to vectorise, and
// always have eight, so floats round the same with every instruction set.
#if defined(CONDJOIN_SINK_RANGE_TREE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_SINK_RANGE_TREE_INL
#undef CONDJOIN_SINK_RANGE_TREE_INL
#else
#define CONDJOIN_SINK_RANGE_TREE_INL
#endif

#include <hwy/highway.h>

#include "aggregate/monoids.hpp"
#include "base/buffer.hpp"
#include "base/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

inline constexpr size_t kLanes = 8;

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

  explicit RangeTree(size_t size) : leaves_(size + kLanes), size_(size) {
    std::fill_n(&leaves_[size], kLanes, Monoid::kNeutral);
    size_t nodes = 0;
    for (size_t entries = size / kLanes; entries > 0; entries /= kLanes)
      starts_[levels_++] = std::exchange(nodes, nodes + entries / kLanes + 1);
    starts_[levels_] = nodes;
    nodes_ = Buffer<Node>(nodes);
  }

  // Set them all, and then call `build`.
  Value* leaves() { return leaves_.data(); }
  const Value* leaves() const { return leaves_.data(); }

  void build() {
    for (size_t level = 0, entries = size_ / kLanes; level < levels_; ++level, entries /= kLanes) {
      nodes_[starts_[level + 1] - 1] = neutral();
      parallel_ranges(entries, kLightGrain / kLanes, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          nodes_[starts_[level] + i / kLanes].set(
              i % kLanes, reduce(level == 0 ? lifted(i) : nodes_[starts_[level - 1] + i]));
        }
      });
    }
  }

  // The leaf must have been neutral.
  HWY_INLINE void insert(size_t at, Value value) {
    leaves_[at] = value;
    const State state = Monoid::lift(value);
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

 private:
  // As wide as the numbers, so that a comparison gives a mask for them.
  using LaneIndex = std::conditional_t<sizeof(typename Node::Number) == 4, int32_t, int64_t>;
  using Window = std::pair<LaneIndex, LaneIndex>;

  // The lanes of [begin, end) in the node where it begins, and in the one where it ends if that is another.
  static HWY_INLINE Window head(size_t begin, size_t end) {
    return {begin % kLanes, end - begin / kLanes * kLanes};
  }
  static HWY_INLINE Window tail(size_t begin, size_t end) {
    return {0, end % kLanes & -size_t{end / kLanes > begin / kLanes}};
  }

  static HWY_INLINE Node neutral() {
    Node node;
    for (size_t i = 0; i < kLanes; ++i) node.set(i, Monoid::lift(Monoid::kNeutral));
    return node;
  }

  HWY_INLINE Node lifted(size_t block) const {
    const Value* values = &leaves_[block * kLanes];
    Node node;
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) node.set(i, Monoid::lift(values[i]));
    return node;
  }

  static HWY_INLINE Node masked(const Node& node, Window window) {
    const LaneIndex from = window.first, to = window.second;
    Node result;
#pragma omp simd
    for (LaneIndex i = 0; i < LaneIndex{kLanes}; ++i)
      result.set(i, Node::either((i >= from) & (i < to), node.get(i), Monoid::lift(Monoid::kNeutral)));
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

  Buffer<Value> leaves_;
  Buffer<Node> nodes_;
  size_t size_;
  size_t levels_ = 0;
  size_t starts_[12];  // the first node of each level; 8^11 is past the row limit
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
