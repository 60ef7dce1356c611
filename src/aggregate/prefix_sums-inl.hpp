// Folds any range in O(1), as the difference of two prefix sums. That is only right for exact sums.
// Included once for each Highway target.
#if defined(CONDJOIN_AGGREGATE_PREFIX_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_AGGREGATE_PREFIX_SUMS_INL
#undef CONDJOIN_AGGREGATE_PREFIX_SUMS_INL
#else
#define CONDJOIN_AGGREGATE_PREFIX_SUMS_INL
#endif

#include "aggregate/state_lanes-inl.hpp"
#include "base/parallel.hpp"
#include "index/row_order.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// The terms of a monoid that has `without`, read through the order of an index.
template <class Monoid>
struct ExactTerms {
  using State = typename Monoid::State;
  using Sum = State;

  HWY_INLINE Sum term(size_t position) const { return Monoid::lift(values[order->row_at(position)]); }
  static HWY_INLINE Sum add(Sum a, Sum b) { return Monoid::combine(a, b); }
  static HWY_INLINE Sum subtract(Sum a, Sum b) { return Monoid::without(a, b); }
  static HWY_INLINE State state_of(Sum sum) { return sum; }

  const typename Monoid::Value* values;
  const RowOrder* order;
};

// Doubles as whole multiples of one power of two, the step of a grid. Sums of those are exact in 128 bits
// unless the largest value is over about 10^15 times the smallest.
class GridTerms {
 public:
  using State = FloatSum::State;
  using Sum = Int128;

  // Nothing if no grid holds every sum of the values. Their sizes, zeros apart, are from `least` to `most`.
  static std::optional<GridTerms> of(std::span<const double> values, double least, double most) {
    // Well inside the range of a double, so that no scaling rounds.
    constexpr double kLeastSize = 0x1p-800, kMostSize = 0x1p800;
    constexpr int kSumBits = 126;
    if (most == 0) return GridTerms(values.data(), 0);
    if (least < kLeastSize || most > kMostSize) return std::nullopt;
    const int step_exponent = std::ilogb(least) + 1 - std::numeric_limits<double>::digits;
    const int term_bits = std::ilogb(most) + 1 - step_exponent;
    if (term_bits + static_cast<int>(std::bit_width(values.size())) > kSumBits) return std::nullopt;
    return GridTerms(values.data(), step_exponent);
  }

  // No step rounds: `high` is some of the value's bits, and `low` the others.
  HWY_INLINE Sum term(size_t position) const {
    const double steps = values_[position] * steps_in_one_;
    const auto high = static_cast<int64_t>(steps * 0x1p-63);
    const auto low = static_cast<int64_t>(steps - static_cast<double>(high) * 0x1p63);
    return Int128{high} * (Int128{1} << 63) + low;
  }
  static HWY_INLINE Sum add(Sum a, Sum b) { return a + b; }
  static HWY_INLINE Sum subtract(Sum a, Sum b) { return a - b; }

  // The sum is cut into three digits that are each exactly a double, and those are added with compensation.
  HWY_INLINE State state_of(Sum sum) const {
    constexpr int kDigitBits = 43;
    constexpr int64_t kBase = int64_t{1} << kDigitBits;
    const auto digit = [](Sum bits) { return static_cast<double>(static_cast<int64_t>(bits) & (kBase - 1)); };
    const double low = digit(sum) * step_, middle = digit(sum >> kDigitBits) * (step_ * kBase);
    const double high =
        static_cast<double>(static_cast<int64_t>(sum >> (2 * kDigitBits))) * (step_ * kBase * kBase);
    // Each sum so far is 0 or above the next digit, so Dekker's short form gives what its rounding lost.
    const double upper = high + middle, whole = upper + low;
    return {whole, (middle - (upper - high)) + (low - (whole - upper))};
  }

 private:
  GridTerms(const double* values, int step_exponent)
      : values_(values), step_(std::ldexp(1, step_exponent)), steps_in_one_(std::ldexp(1, -step_exponent)) {}

  const double* values_;
  double step_, steps_in_one_;
};

// The sum before position p is before_part_[p / kLightGrain] + in_part_[p]. Each part counts from its own
// start, so that the parts can be built at the same time. Building is O(m).
template <class Terms>
class PrefixSums {
 public:
  using Sum = typename Terms::Sum;

  PrefixSums(Terms terms, size_t size)
      : terms_(terms), size_(size), in_part_(size + 1), before_part_(parts() + 1) {}

  size_t parts() const { return size_ / kLightGrain + 1; }
  void build_part(size_t part) {
    const size_t begin = part * kLightGrain, end = std::min(begin + kLightGrain, size_);
    const Terms terms = terms_;
    Sum sum{};
    for (size_t i = begin; i < end; ++i) {
      in_part_[i] = sum;
      sum = Terms::add(sum, terms.term(i));
    }
    if (part + 1 == parts()) in_part_[end] = sum;
    before_part_[part + 1] = sum;
  }
  // Call after every part is built.
  void build_top() {
    before_part_[0] = {};
    for (size_t part = 1; part < parts(); ++part)
      before_part_[part] = Terms::add(before_part_[part - 1], before_part_[part]);
  }

  void fold_each(Ranges ranges, typename Terms::State* HWY_RESTRICT states) const {
    const Terms terms = terms_;
    const auto before = [in_part = in_part_.data(), before_part = before_part_.data()](size_t at)
                            HWY_ATTR { return Terms::add(before_part[at / kLightGrain], in_part[at]); };
    for (size_t i = 0; i < ranges.count; ++i) {
      __builtin_prefetch(&in_part_[ranges.begins[ranges.ahead_of(i)]]);
      __builtin_prefetch(&in_part_[ranges.ends[ranges.ahead_of(i)]]);
      states[i] = terms.state_of(Terms::subtract(before(ranges.ends[i]), before(ranges.begins[i])));
    }
  }

 private:
  Terms terms_;
  size_t size_;
  Buffer<Sum> in_part_, before_part_;
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
