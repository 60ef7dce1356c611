#include "aggregate/run_folder.hpp"

#include "aggregate/shared_work.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/run_folder.cpp"
#include <hwy/foreach_target.h>

#include "aggregate/round_fold-inl.hpp"
#include "aggregate/summaries-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// The middle of a moving window is read whole up to this length, and taken from the summaries beyond it.
constexpr size_t kLongestStraightMiddle = 8192;

template <class Monoid>
class RunFolderOf final : public RunFolder<Monoid> {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  RunFolderOf(const Value* values, const RowOrder& order)
      : values_(values), order_(order), summaries_(values, order) {}

  void fold(const MatchBlock& block, uint64_t budget, State* states) const override {
    if (!block.is_all_windows) std::fill_n(states, block.rows(), empty_state<Monoid>());
    for (const MovingWindow& window : block.windows) fold_window(block, window, states);
    if (block.scattered_matches <= budget) return fold_one_by_one(block, states);
    if (block.has_words) fold_words(block, states);
    if (block.has_scattered_runs) fold_runs(block, states);
  }

 private:
  void fold_window(const MatchBlock& block, const MovingWindow& window, State* states) const {
    const Value* values = summaries_.ordered();
    const size_t head = window.head(), tail = window.tail();
    const size_t middle = window.middle_end - window.middle_begin;
    // suffixes[i] is the last i of the head with the middle, and prefixes[i] the first i of the tail.
    State scratch[MovingWindow::kMostSpread + 2];
    State *suffixes = scratch, *prefixes = scratch + head + 1;
    State suffix = suffixes[0] =
        middle <= kLongestStraightMiddle
            ? RangeTree<Monoid>::fold_straight({values + window.middle_begin, middle})
            : summaries_.ranges().fold(window.middle_begin, window.middle_end);
    State prefix = prefixes[0] = empty_state<Monoid>();
    const auto extend_suffix = [&, after = values + window.middle_begin](size_t i) HWY_ATTR {
      suffixes[i + 1] = suffix = Monoid::combine(suffix, Monoid::lift(*(after - i - 1)));
    };
    const auto extend_prefix = [&, first = values + window.middle_end](size_t i) HWY_ATTR {
      prefixes[i + 1] = prefix = Monoid::combine(prefix, Monoid::lift(first[i]));
    };
    // Each step waits for the one before, so the two passes share a loop.
    const size_t both = std::min(head, tail);
    for (size_t i = 0; i < both; ++i) {
      extend_suffix(i);
      extend_prefix(i);
    }
    for (size_t i = both; i < head; ++i) extend_suffix(i);
    for (size_t i = both; i < tail; ++i) extend_prefix(i);

    const size_t middle_begin = window.middle_begin, middle_end = window.middle_end;
    const uint32_t *begins = block.begins, *ends = block.ends;
    for (size_t i = window.first, last = i + window.rows; i < last; ++i)
      states[i] = Monoid::combine(suffixes[middle_begin - begins[i]], prefixes[ends[i] - middle_end]);
  }

  void fold_one_by_one(const MatchBlock& block, State* states) const {
    for (const Piece& piece : block.scattered) {
      State state = states[piece.row() - block.begin];
      piece.for_each_position([&](uint32_t position) HWY_ATTR {
        state = Monoid::combine(state, Monoid::lift(values_[order_.row_at(position)]));
      });
      states[piece.row() - block.begin] = state;
    }
  }

  static const Piece& piece_ahead(std::span<const Piece> pieces, size_t i) {
    return pieces[std::min(i + kPrefetchAhead, pieces.size() - 1)];
  }

  void fold_words(const MatchBlock& block, State* states) const {
    const Value* values = summaries_.ordered();
    for (size_t i = 0; i < block.scattered.size(); ++i) {
      const Piece &piece = block.scattered[i], &soon = piece_ahead(block.scattered, i);
      __builtin_prefetch(values + soon.begin);
      __builtin_prefetch(values + soon.end());
      if (piece.is_run()) continue;
      State state = states[piece.row() - block.begin];
      for (uint64_t bits = piece.content; bits != 0; bits &= bits - 1)
        state = Monoid::combine(state, Monoid::lift(values[piece.begin + std::countr_zero(bits)]));
      states[piece.row() - block.begin] = state;
    }
  }

  void fold_runs(const MatchBlock& block, State* states) const requires Invertible<Monoid> {
    const PrefixSums<Monoid>& sums = summaries_.ranges();
    for (size_t i = 0; i < block.scattered.size(); ++i) {
      const Piece &piece = block.scattered[i], &soon = piece_ahead(block.scattered, i);
      sums.prefetch(soon.begin);
      sums.prefetch(soon.end());
      if (!piece.is_run()) continue;
      State& state = states[piece.row() - block.begin];
      state = Monoid::combine(state, sums.fold(piece.begin, piece.end()));
    }
  }

  // The tree gives eight partial results for a run, and those of many runs are then reduced together.
  void fold_runs(const MatchBlock& block, State* states) const {
    constexpr size_t kBatch = 4 * kLanes;
    const RangeTree<Monoid>& tree = summaries_.ranges();
    Lanes<State> lanes[kBatch] = {};
    State* targets[kBatch];
    for (size_t i = 0; i < block.scattered.size();) {
      size_t waiting = 0;
      for (; i < block.scattered.size() && waiting < kBatch; ++i) {
        const Piece &piece = block.scattered[i], &soon = piece_ahead(block.scattered, i);
        tree.prefetch(soon.begin);
        tree.prefetch(soon.end());
        if (!piece.is_run()) continue;
        targets[waiting] = &states[piece.row() - block.begin];
        lanes[waiting++] = tree.lanes_of(piece.begin, piece.end());
      }
      for (size_t first = 0; first < waiting; first += kLanes) {
        const Lanes<State> found = RangeTree<Monoid>::reduce_each(&lanes[first]);
        for (size_t run = first; run < std::min(waiting, first + kLanes); ++run)
          *targets[run] = Monoid::combine(*targets[run], found.get(run - first));
      }
    }
  }

  const Value* values_;
  const RowOrder& order_;
  Summaries<Monoid> summaries_;
};

template <class Monoid>
std::shared_ptr<const RunFolder<Monoid>> MakeFolder(const typename Monoid::Value* values,
                                                    const RowOrder& order) {
  return std::make_shared<RunFolderOf<Monoid>>(values, order);
}

template <class... Each>
constexpr KernelsOfEach<Monoids> KernelsFor(std::tuple<Each...>) {
  return {FoldKernels<Each>{&MakeFolder<Each>, &RoundFold<Each>::add}...};
}

const KernelsOfEach<Monoids>* AllKernels() {
  static constexpr KernelsOfEach<Monoids> kKernels = KernelsFor(Monoids{});
  return &kKernels;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(AllKernels);

const KernelsOfEach<Monoids>& fold_kernels() { return *HWY_DYNAMIC_DISPATCH(AllKernels)(); }

}  // namespace condjoin
#endif
