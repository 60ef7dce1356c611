#include "aggregate/run_folder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/run_folder.cpp"
#include <hwy/foreach_target.h>

#include "aggregate/round_fold-inl.hpp"
#include "aggregate/summaries-inl.hpp"
#include "aggregate/window_fold-inl.hpp"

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
    const bool reads_each = block.loose_matches <= budget;
    if (!block.begins) {
      std::fill_n(states, block.rows(), empty_state<Monoid>());
      if (reads_each) return add_one_by_one(block, states);
      add_words(block, states);
      return add_runs(block, states);
    }
    const auto fold_loose = [&](size_t first, size_t end) {
      const Ranges runs{end - first, block.begins + first, block.ends + first};
      if (runs.count == 0) return;
      if (reads_each && block.is_local)
        return fold_one_by_one(runs, states + first, [values = summaries_.ordered().data()](size_t position) {
          return values[position];
        });
      if (reads_each)
        return fold_one_by_one(runs, states + first,
                               [this](size_t position) { return values_[order_.row_at(position)]; });
      summaries_.fold_each(runs, states + first);
    };
    size_t done = 0;
    for (const MovingWindow& window : block.windows) {
      fold_loose(done, window.first);
      FoldWindow<Monoid>(block, window, summaries_.ordered().data(), middle_of(window), states);
      done = window.first + window.rows;
    }
    fold_loose(done, block.rows());
  }

 private:
  State middle_of(const MovingWindow& window) const {
    const size_t length = window.middle_end - window.middle_begin;
    if (length <= kLongestStraightMiddle)
      return LaneOps<Monoid>::fold_straight(summaries_.ordered().subspan(window.middle_begin, length));
    State middle;
    summaries_.fold_each({1, &window.middle_begin, &window.middle_end}, &middle);
    return middle;
  }

  HWY_INLINE State with_position(State state, size_t position) const {
    return Monoid::combine(state, Monoid::lift(values_[order_.row_at(position)]));
  }

  template <class ValueAt>
  void fold_one_by_one(Ranges runs, State* states, const ValueAt& value_at) const {
    for (size_t i = 0; i < runs.count; ++i) {
      State state = empty_state<Monoid>();
      for (size_t position = runs.begins[i]; position < runs.ends[i]; ++position)
        state = Monoid::combine(state, Monoid::lift(value_at(position)));
      states[i] = state;
    }
  }

  void add_one_by_one(const MatchBlock& block, State* states) const {
    for (const Piece& piece : block.pieces) {
      State state = states[piece.row() - block.begin];
      piece.for_each_position([&](uint32_t position) HWY_ATTR { state = with_position(state, position); });
      states[piece.row() - block.begin] = state;
    }
  }

  // Adds the pieces that are words, a set bit at a time.
  void add_words(const MatchBlock& block, State* states) const {
    if (std::ranges::all_of(block.pieces, &Piece::is_run)) return;
    const Value* values = summaries_.ordered().data();
    for (size_t i = 0; i < block.pieces.size(); ++i) {
      const Piece &piece = block.pieces[i],
                  &soon = block.pieces[std::min(i + kPrefetchAhead, block.pieces.size() - 1)];
      __builtin_prefetch(values + soon.begin);
      __builtin_prefetch(values + soon.end());
      if (piece.is_run()) continue;
      State state = states[piece.row() - block.begin];
      for (uint64_t bits = piece.content; bits != 0; bits &= bits - 1)
        state = Monoid::combine(state, Monoid::lift(values[piece.begin + std::countr_zero(bits)]));
      states[piece.row() - block.begin] = state;
    }
  }

  // Adds the pieces that are runs, which go to the summaries kBlockRows at a time.
  void add_runs(const MatchBlock& block, State* states) const {
    uint32_t rows[kBlockRows], begins[kBlockRows], ends[kBlockRows];
    State found[kBlockRows];
    for (size_t next = 0; next < block.pieces.size();) {
      size_t count = 0;
      for (; next < block.pieces.size() && count < kBlockRows; ++next) {
        const Piece& piece = block.pieces[next];
        rows[count] = piece.row() - block.begin;
        begins[count] = piece.begin;
        ends[count] = piece.begin + piece.content;
        count += piece.is_run();  // a word is overwritten
      }
      if (count > 0) summaries_.fold_each({count, begins, ends}, found);
      for (size_t i = 0; i < count; ++i) states[rows[i]] = Monoid::combine(states[rows[i]], found[i]);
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
