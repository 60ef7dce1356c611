// What makes the fold of a long run cheap: the values in the order of an index, and a structure over them
// that suits the monoid. Each is built when it is first asked for, by all the threads that ask.
//
//     counts and exact sums       prefix sums       O(1) a range
//     float sums on one grid      prefix sums       O(1)
//     the least and the greatest  a sparse table    O(1)
//     anything else               a tree            O(log m)
//
// Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_SUMMARIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_SUMMARIES_INL
#undef CONDJOIN_AGGREGATE_SUMMARIES_INL
#else
#define CONDJOIN_AGGREGATE_SUMMARIES_INL
#endif

#include <optional>

#include "aggregate/prefix_sums-inl.hpp"
#include "aggregate/range_tree-inl.hpp"
#include "aggregate/shared_work.hpp"
#include "aggregate/sparse_table-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// The values at each position of an index.
template <class Value>
class PositionValues {
 public:
  PositionValues(const Value* values, const RowOrder& order)
      : values_(values), order_(order), ordered_(order.size) {}

  size_t parts() const { return ceil_div(order_.size, kLightGrain); }
  void build_part(size_t part) {
    const size_t begin = part * kLightGrain;
    fetch(values_, order_.size, {&order_.rows[begin], std::min(kLightGrain, order_.size - begin)},
          &ordered_[begin]);
  }
  void build_top() {}

  const Value* data() const { return ordered_.data(); }

 private:
  const Value* values_;
  const RowOrder& order_;
  Buffer<Value> ordered_;
};

// Finds the grid of some doubles (see GridTerms), if they have one, from their least and greatest sizes.
class GridSearch {
 public:
  explicit GridSearch(std::span<const double> values) : values_(values), least_(parts()), most_(parts()) {}

  size_t parts() const { return values_.size() / kLightGrain + 1; }
  void build_part(size_t part) {
    const size_t end = std::min(values_.size(), (part + 1) * kLightGrain);
    double least = HUGE_VAL, most = 0;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (size_t i = part * kLightGrain; i < end; ++i) {
      const double size = std::abs(values_[i]), unless_zero = size > 0 ? size : HUGE_VAL;
      least = unless_zero < least ? unless_zero : least;
      most = size > most ? size : most;
    }
    least_[part] = least;
    most_[part] = most;
  }
  void build_top() { terms = GridTerms::of(values_, std::ranges::min(least_), std::ranges::max(most_)); }

  std::optional<GridTerms> terms;

 private:
  std::span<const double> values_;
  std::vector<double> least_, most_;
};

template <class Monoid>
class Summaries {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  Summaries(const Value* values, const RowOrder& order) : values_(values), order_(order) {}

  std::span<const Value> ordered() const {
    return {order_.unmoved ? values_ : ordered_.get(values_, order_).data(), order_.size};
  }

  void fold_each(Ranges ranges, State* states) const {
    if constexpr (Invertible<Monoid>) {
      own_.get(ExactTerms<Monoid>{values_, &order_}, order_.size).fold_each(ranges, states);
    } else {
      if constexpr (std::is_same_v<Monoid, FloatSum>) {
        if (const std::optional<GridTerms>& terms = grid_.get(ordered()).terms)
          return on_grid_.get(*terms, order_.size).fold_each(ranges, states);
      }
      own_.get(ordered()).fold_each(ranges, states);
    }
  }

 private:
  using OverValues = std::conditional_t<Idempotent<Monoid>, SparseTable<Monoid>, RangeTree<Monoid>>;

  const Value* values_;
  const RowOrder& order_;
  BuiltInParts<PositionValues<Value>> ordered_;
  BuiltInParts<std::conditional_t<Invertible<Monoid>, PrefixSums<ExactTerms<Monoid>>, OverValues>> own_;
  // Of float sums.
  BuiltInParts<GridSearch> grid_;
  BuiltInParts<PrefixSums<GridTerms>> on_grid_;
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
