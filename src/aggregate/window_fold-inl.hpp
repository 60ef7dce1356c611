// Folds the runs of a moving window (see match_block.hpp). Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_WINDOW_FOLD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_WINDOW_FOLD_INL
#undef CONDJOIN_AGGREGATE_WINDOW_FOLD_INL
#else
#define CONDJOIN_AGGREGATE_WINDOW_FOLD_INL
#endif

#include "aggregate/match_block.hpp"
#include "aggregate/state_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Extends a suffix backwards and a prefix forwards, from suffixes[0] and prefixes[0], and keeps every step.
// Each step waits for the one before, so the two share a loop for as long as both last.
template <class Monoid>
struct TwoScans {
  using State = typename Monoid::State;
  const typename Monoid::Value *head_end, *tail;
  State *suffixes, *prefixes;

  HWY_INLINE void run(size_t head_size, size_t tail_size) const {
    const size_t both = std::min(head_size, tail_size);
    together(both);
    State suffix = suffixes[both], prefix = prefixes[both];
    for (size_t i = both; i < head_size; ++i)
      suffixes[i + 1] = suffix = Monoid::combine(suffix, Monoid::lift(*(head_end - i - 1)));
    for (size_t i = both; i < tail_size; ++i)
      prefixes[i + 1] = prefix = Monoid::combine(prefix, Monoid::lift(tail[i]));
  }

 private:
  HWY_INLINE void together(size_t steps) const {
    State suffix = suffixes[0], prefix = prefixes[0];
    if constexpr (std::is_same_v<Monoid, FloatSum>) {
      // A compensated step is seven additions, so the two scans are the lanes of one vector.
      using Pair = double __attribute__((vector_size(2 * sizeof(double))));
      Two<Pair> sums{Pair{suffix.first, prefix.first}, Pair{suffix.second, prefix.second}};
      for (size_t i = 0; i < steps; ++i) {
        sums = FloatSum::combine(sums, Two<Pair>{Pair{*(head_end - i - 1), tail[i]}, Pair{-0.0, -0.0}});
        suffixes[i + 1] = {sums.first[0], sums.second[0]};
        prefixes[i + 1] = {sums.first[1], sums.second[1]};
      }
    } else {
      for (size_t i = 0; i < steps; ++i) {
        suffixes[i + 1] = suffix = Monoid::combine(suffix, Monoid::lift(*(head_end - i - 1)));
        prefixes[i + 1] = prefix = Monoid::combine(prefix, Monoid::lift(tail[i]));
      }
    }
  }
};

// `values` are in the order of the index, and `middle` is the fold of the window's middle.
template <class Monoid, class State = typename Monoid::State>
void FoldWindow(const MatchBlock& block, const MovingWindow& window, const typename Monoid::Value* values,
                State middle, State* HWY_RESTRICT states) {
  // suffixes[i] is the last i of the head with the middle, and prefixes[i] the first i of the tail.
  State scratch[MovingWindow::kMostSpread + 2];
  State *suffixes = scratch, *prefixes = scratch + window.head() + 1;
  suffixes[0] = middle;
  prefixes[0] = empty_state<Monoid>();
  const size_t middle_begin = window.middle_begin, middle_end = window.middle_end;
  TwoScans<Monoid>{values + middle_begin, values + middle_end, suffixes, prefixes}.run(window.head(),
                                                                                       window.tail());

  // The look-ups are one loop and the arithmetic another, which is vectorised.
  constexpr size_t kRowsAtOnce = 128;
  const size_t last = window.first + window.rows;
  for (size_t first = window.first; first < last; first += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, last - first);
    const uint32_t *begins = block.begins + first, *ends = block.ends + first;
    State* out = states + first;
    State own_prefixes[kRowsAtOnce];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      out[i] = suffixes[middle_begin - begins[i]];
      own_prefixes[i] = prefixes[ends[i] - middle_end];
    }
#pragma omp simd
    for (size_t i = 0; i < count; ++i) out[i] = Monoid::combine(out[i], own_prefixes[i]);
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
