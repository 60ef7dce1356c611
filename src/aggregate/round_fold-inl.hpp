// Folds one round of a sweep (see index/sweep.hpp): the items enter a tree in order of time, and each query
// reads its range of slots when the items that pass for it are in. Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_ROUND_FOLD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_ROUND_FOLD_INL
#undef CONDJOIN_AGGREGATE_ROUND_FOLD_INL
#else
#define CONDJOIN_AGGREGATE_ROUND_FOLD_INL
#endif

#include "aggregate/range_tree-inl.hpp"
#include "aggregate/sum_tree-inl.hpp"
#include "index/sweep.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// The tree that a sweep fills. Entering an item and answering a query each cost O(log items) in either.
template <class Monoid>
struct GrowingTree {
  using Type = RangeTree<Monoid>;
};
template <Invertible Monoid>
struct GrowingTree<Monoid> {
  using Type = SumTree<Monoid>;
};

template <class Monoid>
class RoundFold {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  // One pass for the items before each query's time, and one in reverse for those after it.
  static void add(const Round& round, const Value* values, State* totals) {
    RoundFold fold(round, values, totals);
    if (round.queries.back().until > 0) fold.pass<true>();
    if (round.queries.front().from < round.items.size()) fold.pass<false>();
  }

 private:
  RoundFold(const Round& round, const Value* values, State* totals)
      : round_(round), values_(values), totals_(totals), leaves_(round.items.size()), tree_(leaves_) {}

  Value value_of(Row row) const {
    if constexpr (std::is_same_v<Monoid, Tally>) {
      if (!values_) return 1;
    }
    return values_[row];
  }

  // Element i in the direction of the pass, or the last one if there are fewer.
  template <bool kForwards, class T>
  static const T& nth(std::span<const T> all, size_t i) {
    i = std::min(i, all.size() - 1);
    return all[kForwards ? i : all.size() - 1 - i];
  }

  template <bool kForwards>
  void pass() {
    const std::span<const Round::Item> items = round_.items;
    const std::span<const Round::Query> queries = round_.queries;
    const auto items_due = [size = items.size()](const Round::Query& query) {
      return kForwards ? query.until : size - query.from;
    };
    std::ranges::fill(leaves_, Monoid::kNeutral);
    // The items that even the first query needs are built in at once, which is cheaper than inserting them.
    size_t entered = 0;
    for (const size_t first = items_due(nth<kForwards>(queries, 0)); entered < first; ++entered) {
      const Round::Item item = nth<kForwards>(items, entered);
      leaves_[item.slot] = value_of(item.row);
    }
    tree_.build();
    for (size_t i = 0; i < queries.size(); ++i) {
      if (i % kLightGrain == kLightGrain - 1) check_interrupt();
      const Round::Query &query = nth<kForwards>(queries, i),
                         &soon = nth<kForwards>(queries, i + kPrefetchAhead);
      __builtin_prefetch(&totals_[soon.row]);
      tree_.prefetch(soon.slot_begin);
      tree_.prefetch(soon.slot_end);
      for (; entered < items_due(query); ++entered) {
        const Round::Item item = nth<kForwards>(items, entered),
                          later = nth<kForwards>(items, entered + kPrefetchAhead);
        if (values_) __builtin_prefetch(values_ + later.row);
        tree_.prefetch(later.slot);
        leaves_[item.slot] = value_of(item.row);
        tree_.insert(item.slot);
      }
      State& total = totals_[query.row];
      if (round_.slots_around) total = Monoid::combine(total, tree_.fold(0, query.slot_end));
      total = Monoid::combine(
          total, tree_.fold(query.slot_begin, round_.slots_around ? items.size() : query.slot_end));
    }
  }

  const Round& round_;
  const Value* values_;
  State* totals_;
  Buffer<Value> leaves_;
  typename GrowingTree<Monoid>::Type tree_;
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
