#include "aggregate/fold.hpp"

#include "kernels/sort_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/fold.cpp"
#include <hwy/foreach_target.h>

#include "aggregate/range_tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 12;

template <class Monoid>
class FoldOf final : public Fold {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  FoldOf(const void* values, void* totals)
      : values_(static_cast<const Value*>(values)), totals_(static_cast<State*>(totals)) {}

  void use_index(std::span<const Row> rows, bool summarize) override {
    rows_ = rows.data();
    if (!summarize || !values_) return;
    Value* ordered = tree_.emplace(rows.size()).leaves();
    permute(values_, rows, ordered);
    if constexpr (kInvertible) {
      prefixes_ = Buffer<State>(rows.size() + 1);
      State sum = prefixes_[0] = Monoid::lift(Monoid::kNeutral);
      for (size_t i = 0; i < rows.size(); ++i) {
        if (i % kLightGrain == kLightGrain - 1) check_interrupt();
        prefixes_[i + 1] = sum = Monoid::combine(sum, Monoid::lift(ordered[i]));
      }
    } else {
      tree_->build();
    }
  }

  void add(std::span<const Piece> pieces) override {
    if (!tree_) return add_listed(pieces, rows_);
    const RangeTree<Monoid>& tree = *tree_;
    Runs runs;
    for (size_t p = 0; p < pieces.size(); ++p) {
      const Piece &piece = pieces[p], &soon = pieces[std::min(p + kPrefetchAhead, pieces.size() - 1)];
      for (const size_t position : {size_t{soon.begin}, soon.end()}) {
        soon.is_run() && !kInvertible ? tree.prefetch(position)
        : soon.is_run()               ? __builtin_prefetch(&prefixes_[position])
                                      : __builtin_prefetch(tree.leaves() + position);
      }
      State state = totals_[piece.row()];
      if (!piece.is_run()) {
        for (uint64_t bits = piece.content; bits != 0; bits &= bits - 1)
          state = Monoid::combine(state, Monoid::lift(tree.leaves()[piece.begin + std::countr_zero(bits)]));
      } else if constexpr (kInvertible) {
        state = Monoid::combine(state, Monoid::without(prefixes_[piece.end()], prefixes_[piece.begin]));
      } else {
        runs.rows[runs.size] = piece.row();
        runs.lanes[runs.size++] = tree.lanes_of(piece.begin, piece.end());
        if (runs.size == Runs::kMost) settle(runs);
        continue;
      }
      totals_[piece.row()] = state;
    }
    settle(runs);
  }

  void add_listed(std::span<const Piece> pieces, const Row* rows) override {
    for (const Piece& piece : pieces) {
      State state = totals_[piece.row()];
      if (counts_matches()) {
        state = Monoid::combine(state, Monoid::lift(piece.count()));
      } else {
        piece.for_each_position([&](uint32_t position) {
          state = Monoid::combine(state, Monoid::lift(values_[rows[position]]));
        });
      }
      totals_[piece.row()] = state;
    }
  }

  // One pass for the items before each query's time, and one in reverse for those after it.
  void add_round(const Round& round) override {
    RangeTree<Monoid> tree(round.items.size());
    if (round.queries.back().until > 0) pass<true>(round, tree);
    if (round.queries.front().from < round.items.size()) pass<false>(round, tree);
  }

 private:
  static constexpr bool kInvertible = requires(State state) { Monoid::without(state, state); };

  // Runs whose lanes are yet to be combined.
  struct Runs {
    static constexpr size_t kMost = 4 * kLanes;
    Lanes<State> lanes[kMost] = {};
    Row rows[kMost];
    size_t size = 0;
  };

  void settle(Runs& runs) const {
    for (size_t first = 0; first < runs.size; first += kLanes) {
      const Lanes<State> found = RangeTree<Monoid>::reduce_each(&runs.lanes[first]);
      for (size_t i = first; i < std::min(runs.size, first + kLanes); ++i)
        totals_[runs.rows[i]] = Monoid::combine(totals_[runs.rows[i]], found.get(i - first));
    }
    runs.size = 0;
  }

  bool counts_matches() const { return std::is_same_v<Monoid, Tally> && !values_; }
  Value value_of(Row row) const { return counts_matches() ? 1 : values_[row]; }

  template <bool kForwards, class T>
  static const T& nth(std::span<const T> all, size_t i) {
    i = std::min(i, all.size() - 1);
    return all[kForwards ? i : all.size() - 1 - i];
  }

  template <bool kForwards>
  void pass(const Round& round, RangeTree<Monoid>& tree) const {
    const size_t size = round.items.size();
    const auto due = [size](const Round::Query& query) {
      return kForwards ? query.until : size - query.from;
    };
    std::fill_n(tree.leaves(), size, Monoid::kNeutral);
    size_t entered = 0;
    for (const size_t first = due(nth<kForwards>(round.queries, 0)); entered < first; ++entered) {
      const Round::Item item = nth<kForwards>(round.items, entered);
      tree.leaves()[item.slot] = value_of(item.row);
    }
    tree.build();
    for (size_t i = 0; i < round.queries.size(); ++i) {
      if (i % kLightGrain == kLightGrain - 1) check_interrupt();
      const Round::Query &query = nth<kForwards>(round.queries, i),
                         &soon = nth<kForwards>(round.queries, i + kPrefetchAhead);
      __builtin_prefetch(&totals_[soon.row]);
      tree.prefetch(soon.slot_begin);
      tree.prefetch(soon.slot_end);
      for (; entered < due(query); ++entered) {
        const Round::Item item = nth<kForwards>(round.items, entered),
                          later = nth<kForwards>(round.items, entered + kPrefetchAhead);
        if (values_) __builtin_prefetch(values_ + later.row);
        tree.prefetch(later.slot);
        tree.insert(item.slot, value_of(item.row));
      }
      State& total = totals_[query.row];
      if (round.slots_around) total = Monoid::combine(total, tree.fold(0, query.slot_end));
      total = Monoid::combine(total, tree.fold(query.slot_begin, round.slots_around ? size : query.slot_end));
    }
  }

  const Value* values_;
  State* totals_;
  const Row* rows_ = nullptr;
  // The values in the index's order. An invertible monoid has the sums of their prefixes, and leaves the tree
  // unbuilt.
  std::optional<RangeTree<Monoid>> tree_;
  Buffer<State> prefixes_;
};

template <class... Monoids>
std::unique_ptr<Fold> MakeAmong(MonoidKind kind, const void* values, void* totals) {
  std::unique_ptr<Fold> made;
  ((Monoids::kKind == kind ? (void)(made = std::make_unique<FoldOf<Monoids>>(values, totals)) : void()), ...);
  return made;
}

std::unique_ptr<Fold> MakeFold(MonoidKind kind, const void* values, void* totals) {
  return MakeAmong<Tally, ExactSum, FloatSum, ExactProduct, FloatProduct, LowestRank>(kind, values, totals);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(MakeFold);

std::unique_ptr<Fold> make_fold(MonoidKind kind, const void* values, void* totals) {
  return HWY_DYNAMIC_DISPATCH(MakeFold)(kind, values, totals);
}

}  // namespace condjoin
#endif
