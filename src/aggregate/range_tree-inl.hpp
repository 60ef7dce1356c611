// A segment tree with eight children a node, which folds any range of values in O(log m). A range takes two
// masked nodes a level, with no branch but the loop's. Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_RANGE_TREE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_RANGE_TREE_INL
#undef CONDJOIN_AGGREGATE_RANGE_TREE_INL
#else
#define CONDJOIN_AGGREGATE_RANGE_TREE_INL
#endif

#include "aggregate/state_lanes-inl.hpp"
#include "base/buffer.hpp"
#include "base/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

template <class Monoid>
class RangeTree {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;
  using Node = Lanes<State>;

  // The lowest kPartLevels levels are built in parts, which threads can share. A part has kPartLeaves leaves,
  // so that it fills whole nodes of each of those levels.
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

  void build() {
    parallel_tasks(parts(), [&](size_t part, size_t) { build_part(part); });
    build_top();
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
    constexpr size_t kCacheLineBytes = 64;
    for (size_t line = 0; line < sizeof(Node); line += kCacheLineBytes) __builtin_prefetch(node + line);
  }

  HWY_INLINE State fold(size_t begin, size_t end) const { return Ops::reduce(lanes_of(begin, end)); }

  void fold_each(Ranges ranges, State* HWY_RESTRICT states) const {
    const auto lanes_of_range = [&](size_t i) HWY_ATTR {
      prefetch(ranges.begins[ranges.ahead_of(i)]);
      prefetch(ranges.ends[ranges.ahead_of(i)]);
      return lanes_of(ranges.begins[i], ranges.ends[i]);
    };
    Ops::reduce_all(ranges.count, lanes_of_range, states);
  }

 private:
  using Ops = LaneOps<Monoid>;

  // Eight partial results, to be combined in any order. Each level gives the two nodes at the range's ends,
  // and leaves the nodes strictly between them to the level above, where each is one entry.
  HWY_INLINE Node lanes_of(size_t begin, size_t end) const {
    Node sum = ends_of(lifted(begin / kLanes), lifted(end / kLanes), begin, end);
    for (const size_t* start = starts_; (begin = begin / kLanes + 1) < (end /= kLanes); ++start)
      Ops::add(sum, ends_of(nodes_[*start + begin / kLanes], nodes_[*start + end / kLanes], begin, end));
    return sum;
  }

  // The lanes of [begin, end) in the node where it begins, and in the one where it ends if that is another.
  static HWY_INLINE Node ends_of(const Node& first, const Node& last, size_t begin, size_t end) {
    const bool is_another_node = end / kLanes > begin / kLanes;
    Node sum = Ops::masked(first, begin % kLanes, end - begin / kLanes * kLanes);
    Ops::add(sum, Ops::masked(last, 0, end % kLanes * is_another_node));
    return sum;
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
          children[i] = Ops::neutral();
        } else {
          children[i] = level == 0 ? lifted(first + i) : nodes_[starts_[level - 1] + first + i];
        }
      }
      nodes[first / kLanes] = Ops::reduce_each(children);
    }
  }

  // The states of the eight leaves from block * kLanes on.
  HWY_INLINE Node lifted(size_t block) const {
    return Ops::lift(block == size_ / kLanes ? last_leaves_ : leaves_ + block * kLanes);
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
