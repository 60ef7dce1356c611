// What makes the fold of a long run cheap: the values in the order of an index, and prefix sums or a tree
// over them. Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_SUMMARIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_SUMMARIES_INL
#undef CONDJOIN_AGGREGATE_SUMMARIES_INL
#else
#define CONDJOIN_AGGREGATE_SUMMARIES_INL
#endif

#include "aggregate/range_tree-inl.hpp"
#include "aggregate/shared_work.hpp"
#include "index/right_index.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Folds any range in O(1), as the difference of two prefixes. That is only right for exact monoids. Each part
// counts from its own start, so that the parts can be built at the same time.
template <class Monoid>
class PrefixSums {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  PrefixSums(const Value* values, const RowOrder& order)
      : values_(values), order_(order), in_part_(order.size + 1), before_part_(parts() + 1) {}

  size_t parts() const { return order_.size / kLightGrain + 1; }
  void build_part(size_t part) {
    const size_t begin = part * kLightGrain, end = std::min(begin + kLightGrain, order_.size);
    State sum = empty_state<Monoid>();
    for (size_t i = begin; i < end; ++i) {
      in_part_[i] = sum;
      sum = Monoid::combine(sum, Monoid::lift(values_[order_.row_at(i)]));
    }
    if (part + 1 == parts()) in_part_[end] = sum;
    before_part_[part + 1] = sum;
  }
  // Call after every part is built.
  void build_top() {
    before_part_[0] = empty_state<Monoid>();
    for (size_t part = 1; part < parts(); ++part)
      before_part_[part] = Monoid::combine(before_part_[part - 1], before_part_[part]);
  }

  HWY_INLINE void prefetch(size_t at) const { __builtin_prefetch(&in_part_[at]); }
  HWY_INLINE State fold(size_t begin, size_t end) const {
    return Monoid::without(before(end), before(begin));
  }

 private:
  HWY_INLINE State before(size_t at) const {
    return Monoid::combine(before_part_[at / kLightGrain], in_part_[at]);
  }

  const Value* values_;
  const RowOrder& order_;
  Buffer<State> in_part_, before_part_;
};

// Each summary is built when it is first asked for, by all the threads that ask.
template <class Monoid>
class Summaries {
 public:
  using Value = typename Monoid::Value;
  using Ranges = std::conditional_t<Invertible<Monoid>, PrefixSums<Monoid>, RangeTree<Monoid>>;

  Summaries(const Value* values, const RowOrder& order)
      : values_(values),
        order_(order),
        ordering_(ceil_div(order.size, kLightGrain)),
        ranging_(order.size / kLightGrain + 1) {}

  // The value at each position of the index.
  const Value* ordered() const {
    if (order_.unmoved) return values_;
    if (!ordering_.is_complete()) {
      allocating_ordered_.complete([&](size_t) { ordered_ = Buffer<Value>(order_.size); });
      ordering_.complete([&](size_t part) {
        const size_t end = std::min(order_.size, (part + 1) * kLightGrain);
        for (size_t i = part * kLightGrain; i < end; ++i) ordered_[i] = values_[order_.rows[i]];
      });
    }
    return ordered_.data();
  }

  const Ranges& ranges() const {
    if (topping_.is_complete()) return *ranges_;
    if constexpr (Invertible<Monoid>) {
      allocating_ranges_.complete([&](size_t) { ranges_.emplace(values_, order_); });
    } else {
      const std::span<const Value> leaves(ordered(), order_.size);
      allocating_ranges_.complete([&](size_t) { ranges_.emplace(leaves); });
    }
    ranging_.complete([&](size_t part) { ranges_->build_part(part); });
    topping_.complete([&](size_t) { ranges_->build_top(); });
    return *ranges_;
  }

 private:
  static_assert(RangeTree<Monoid>::kPartLeaves == kLightGrain, "A tree and prefix sums have the same parts.");

  const Value* values_;
  const RowOrder& order_;
  mutable Buffer<Value> ordered_;
  mutable std::optional<Ranges> ranges_;
  // The stages of building, in order.
  mutable SharedWork allocating_ordered_{1}, ordering_, allocating_ranges_{1}, ranging_, topping_{1};
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
