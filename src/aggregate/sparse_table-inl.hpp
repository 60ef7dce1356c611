// Folds any range in O(1), for monoids such as the minimum, where a value may be counted twice.
//
// This is a sparse table (Bender and Farach-Colton, 2000) over blocks of 16 values: entry i of level k is the
// whole of the 2^k blocks from block i on. Two entries that overlap cover a range's full blocks, and its
// first and last 16 values cover the rest. A level takes O(m / 16) to build.
//
// Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_SPARSE_TABLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_SPARSE_TABLE_INL
#undef CONDJOIN_AGGREGATE_SPARSE_TABLE_INL
#else
#define CONDJOIN_AGGREGATE_SPARSE_TABLE_INL
#endif

#include <deque>

#include "aggregate/shared_work.hpp"
#include "aggregate/state_lanes-inl.hpp"
#include "base/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

template <class Monoid>
class SparseTable {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  // The values are not copied, and no memory past them is read.
  explicit SparseTable(std::span<const Value> values) : values_(values), blocks_(values.size() / kBlock) {
    levels_[0] = Buffer<State>(blocks_ + 1);
    for (size_t level = 0; level < kMostLevels; ++level) building_.emplace_back(1);
  }

  size_t parts() const { return ceil_div(values_.size(), kLightGrain); }
  void build_part(size_t part) {
    const size_t first = part * kLightGrain / kBlock, count = std::min(kLightGrain / kBlock, blocks_ - first);
    const auto lanes_of = [&](size_t i) HWY_ATTR { return lanes_from((first + i) * kBlock, kBlock); };
    Ops::reduce_all(count, lanes_of, &levels_[0][first]);
  }
  // The entry after the last block stands for no block.
  void build_top() { levels_[0][blocks_] = empty_state<Monoid>(); }

  void fold_each(Ranges ranges, State* HWY_RESTRICT states) const {
    uint32_t longest = 0;
    for (size_t i = 0; i < ranges.count; ++i) longest = std::max(longest, ranges.ends[i] - ranges.begins[i]);
    for (size_t level = 1; level < std::bit_width(longest / kBlock); ++level)
      building_[level].complete([&](size_t) { build_level(level); });

    const auto lanes_of_ends = [&](size_t i) HWY_ATTR {
      __builtin_prefetch(values_.data() + ranges.begins[ranges.ahead_of(i)]);
      __builtin_prefetch(values_.data() + ranges.begins[ranges.ahead_of(i)] + kBlock - 1);
      __builtin_prefetch(values_.data() + ranges.ends[ranges.ahead_of(i)]);
      const size_t begin = ranges.begins[i], end = ranges.ends[i], count = std::min(end - begin, kBlock);
      if (HWY_UNLIKELY(begin + kBlock > values_.size())) return lanes_near_end(begin, count);
      Node lanes = lanes_from(begin, count);
      Ops::add(lanes, lanes_from(end - count, count));
      return lanes;
    };
    Ops::reduce_all(ranges.count, lanes_of_ends, states);
    for (size_t i = 0; longest > 2 * kBlock && i < ranges.count; ++i)
      states[i] = Monoid::combine(states[i], full_blocks(ranges.begins[i], ranges.ends[i]));
  }

 private:
  using Ops = LaneOps<Monoid>;
  using Node = Lanes<State>;
  static constexpr size_t kBlock = 2 * kLanes;
  static constexpr size_t kMostLevels = 28;  // 2^27 blocks are past the row limit

  // A level is built when a range first needs it.
  void build_level(size_t level) const {
    const size_t half = size_t{1} << (level - 1);
    const State* below = levels_[level - 1].data();
    Buffer<State> entries(blocks_ + 1 - 2 * half);
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = Monoid::combine(below[i], below[i + half]);
    levels_[level] = std::move(entries);
  }

  // Reads a whole block's worth, and keeps the first `count`.
  HWY_INLINE Node lanes_from(size_t begin, size_t count) const {
    const auto kept = static_cast<typename Ops::LaneIndex>(count);
    Node lanes = Ops::masked(Ops::lift(&values_[begin]), 0, kept);
    Ops::add(lanes, Ops::masked(Ops::lift(&values_[begin + kLanes]), 0, kept - int{kLanes}));
    return lanes;
  }

  Node lanes_near_end(size_t begin, size_t count) const {
    Node lanes = Ops::neutral();
    lanes.set(0, Ops::fold_straight(values_.subspan(begin, count)));
    return lanes;
  }

  // The fold of the blocks that lie wholly inside a range. It has no branch, since short and long ranges come
  // in no order: a range without such a block reads the entry that stands for none.
  HWY_INLINE State full_blocks(size_t begin, size_t end) const {
    const size_t first = ceil_div(begin, kBlock), count = std::max(end / kBlock, first) - first;
    const size_t level = std::bit_width(count | 1) - 1;
    const size_t from = first + (blocks_ - first) * (count == 0);  // blocks_ if count is 0
    const State* entries = levels_[level].data();
    return Monoid::combine(entries[from], entries[from + std::max<size_t>(count, 1) - (size_t{1} << level)]);
  }

  std::span<const Value> values_;
  size_t blocks_;
  mutable Buffer<State> levels_[kMostLevels];
  mutable std::deque<SharedWork> building_;
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
