// Eight states side by side, and what can be done to all eight at once.
//
// Included once for each Highway target. The loops over lanes are plain, for the compiler to vectorise, and
// always have eight, so floats round the same with every instruction set.
#if defined(CONDJOIN_AGGREGATE_STATE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_STATE_LANES_INL
#undef CONDJOIN_AGGREGATE_STATE_LANES_INL
#else
#define CONDJOIN_AGGREGATE_STATE_LANES_INL
#endif

#include <hwy/highway.h>

#include "aggregate/monoids.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

inline constexpr size_t kLanes = 8;
// How many ranges ahead of the one in hand a loop asks the memory for.
inline constexpr size_t kPrefetchAhead = 16;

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

template <class T>
struct Lanes<Four<T>> {
  using Number = T;
  Number firsts[kLanes], seconds[kLanes], thirds[kLanes], fourths[kLanes];

  HWY_INLINE Four<T> get(size_t i) const { return {firsts[i], seconds[i], thirds[i], fourths[i]}; }
  HWY_INLINE void set(size_t i, Four<T> state) {
    firsts[i] = state.first;
    seconds[i] = state.second;
    thirds[i] = state.third;
    fourths[i] = state.fourth;
  }
  static HWY_INLINE Four<T> either(bool first, Four<T> a, Four<T> b) {
    return {first ? a.first : b.first, first ? a.second : b.second, first ? a.third : b.third,
            first ? a.fourth : b.fourth};
  }
};

template <class Monoid>
struct LaneOps {
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;
  using Node = Lanes<State>;
  // As wide as the numbers, so that a comparison gives a mask for them.
  using LaneIndex = std::conditional_t<sizeof(typename Node::Number) == 4, int32_t, int64_t>;

  static HWY_INLINE Node neutral() {
    Node node;
    for (size_t i = 0; i < kLanes; ++i) node.set(i, empty_state<Monoid>());
    return node;
  }

  static HWY_INLINE Node lift(const Value* values) {
    Node node;
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) node.set(i, Monoid::lift(values[i]));
    return node;
  }

  // Empties the lanes outside [from, to).
  static HWY_INLINE Node masked(const Node& node, LaneIndex from, LaneIndex to) {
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

  // Sets states[i] to the whole of lanes_of(i), for each i below `count`.
  template <class LanesOf>
  static HWY_INLINE void reduce_all(size_t count, const LanesOf& lanes_of, State* states) {
    Node nodes[kLanes] = {};
    for (size_t first = 0; first < count; first += kLanes) {
      const size_t some = std::min(kLanes, count - first);
      for (size_t i = 0; i < some; ++i) nodes[i] = lanes_of(first + i);
      const Node wholes = reduce_each(nodes);
      if (some == kLanes) {
#pragma omp simd
        for (size_t i = 0; i < kLanes; ++i) states[first + i] = wholes.get(i);
      } else {
        for (size_t i = 0; i < some; ++i) states[first + i] = wholes.get(i);
      }
    }
  }

  // Reads every value, eight at a time.
  static HWY_INLINE State fold_straight(std::span<const Value> values) {
    Node sum = neutral();
    size_t done = 0;
    for (; done + kLanes <= values.size(); done += kLanes) add(sum, lift(&values[done]));
    State state = done > 0 ? reduce(sum) : empty_state<Monoid>();
    for (const Value& value : values.subspan(done)) state = Monoid::combine(state, Monoid::lift(value));
    return state;
  }
};

// Ranges to be folded: range i is [begins[i], ends[i]), which may be empty.
struct Ranges {
  size_t count;
  const uint32_t *begins, *ends;

  // The range whose memory is asked for while range i is folded. A range takes a few nanoseconds, and main
  // memory over a hundred.
  HWY_INLINE size_t ahead_of(size_t i) const { return std::min(i + 3 * kPrefetchAhead, count - 1); }
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
