// Integers, decimals and times. A key is the distance in ticks from the least value or, where the values span
// more than 64 bits, the rank among them.
#include <mutex>

#include "expr/values.hpp"
#include "kernels/extent.hpp"
#include "kernels/in_place.hpp"
#include "keys/ascending_column.hpp"
#include "keys/axis.hpp"
#include "keys/line_locator.hpp"

namespace condjoin {
namespace {

constexpr uint64_t kLargestSpan = UINT64_MAX - 8;

class ExactAxis final : public Axis {
 public:
  explicit ExactAxis(ValuesPtr values) : values_(std::move(values)) {
    if (!find_ascending_extent()) find_extent();
    if (span_ <= kLargestSpan) {
      top_ = static_cast<uint64_t>(span_) + kFirstKey + 1;
    } else {
      top_ = (magnitude_bits(span_) < 127 ? collect(ranked_) : collect(ranked_big_)) + kFirstKey;
    }
  }

  const uint64_t* ascending_column() const override {
    return is_ranked() ? nullptr : reinterpret_cast<const uint64_t*>(ascending_);
  }
  uint64_t key_shift() const override { return kFirstKey - static_cast<uint64_t>(ascending_[0]); }

  std::unique_ptr<Locator> own_keys() const override { return exact_locator(values_, Affine(1, -least_)); }

  std::unique_ptr<Locator> locator(const Comparison& comparison) const override {
    const Values& bound = *comparison.bound;
    const Rational offset = (bound.constant - comparison.subject->constant) / values_->unit - least_;
    if (bound.domain == Domain::exact)
      return exact_locator(comparison.bound, Affine(bound.unit / values_->unit, offset));
    return real_locator(comparison.bound, Affine(1 / values_->unit, offset));
  }

 private:
  bool find_ascending_extent() {
    const std::optional<Column>& column = values_->column;
    const int64_t* ticks = column ? ascending_words(*column) : nullptr;
    // An unsigned value past 2^63 reads as negative.
    if (!ticks || (column->type().kind == Kind::unsigned_integer && ticks[0] < 0)) return false;
    ascending_ = ticks;
    least_ = ticks[0];
    span_ = ticks[values_->rows - 1] - least_;
    return true;
  }

  void find_extent() {
    std::mutex mutex;
    std::optional<BigInt> least, most;
    const auto include = [&](const auto& low, const auto& high) {
      const std::lock_guard lock(mutex);
      if (!least || low < *least) least = low;
      if (!most || high > *most) most = high;
    };
    parallel_ranges(values_->rows, kLightGrain, [&](size_t first, size_t end) {
      ExactBlock block;
      Extent narrow;
      for_each_block(first, end, [&](size_t begin, size_t count) {
        if (const int64_t* ticks = array_in_place<int64_t>(values_->column, begin, count))
          return narrow.include(extent_of(ticks, nullptr, count));
        values_->read_exact(begin, count, block);
        if (block.width == ExactBlock::Width::narrow)
          return narrow.include(extent_of(block.narrow, block.all_finite ? nullptr : block.states, count));
        block.visit([&]<class Int>(const Int* ticks) {
          const Int *low = nullptr, *high = nullptr;
          for (size_t i = 0; i < count; ++i) {
            if (block.state(i) != kFinite) continue;
            if (!low || ticks[i] < *low) low = ticks + i;
            if (!high || ticks[i] > *high) high = ticks + i;
          }
          if (low) include(*low, *high);
        });
      });
      if (narrow.least <= narrow.most) include(narrow.least, narrow.most);
    });
    least_ = least.value_or(0);
    span_ = most.value_or(0) - least_;
  }

  // The distinct distances from the least value, sorted.
  template <class Int>
  size_t collect(std::vector<Int>& distances) const {
    ExactBlock block;
    const Affine from_least(1, -least_);
    for_each_block(0, values_->rows, [&](size_t begin, size_t count) {
      check_interrupt();
      values_->read_exact(begin, count, block);
      block.visit([&](const auto* ticks) {
        for (size_t i = 0; i < count; ++i) {
          if (block.state(i) != kFinite) continue;
          distances.push_back(from_least.apply(
              ticks[i], [](const auto& distance, const auto&) { return static_cast<Int>(distance); }));
        }
      });
    });
    interruptible_sort(distances);
    distances.erase(std::unique(distances.begin(), distances.end()), distances.end());
    return distances.size();
  }

  bool is_ranked() const { return !ranked_.empty() || !ranked_big_.empty(); }

  // Places a value that lies `distance` ticks, and a fraction more if `inexact`, above the least.
  template <class Int>
  void place(const Int& distance, bool inexact, Places& out, size_t i) const {
    if (distance < 0) return out.set(i, kLowestKey, true);
    const auto rank_in = [&]<class Stored>(const std::vector<Stored>& sorted) {
      if (distance > sorted.back()) return out.set(i, top_ - 1, true);
      const auto at = std::upper_bound(sorted.begin(), sorted.end(), static_cast<Stored>(distance)) - 1;
      out.set(i, kFirstKey + (at - sorted.begin()), inexact || *at != distance);
    };
    if (is_ranked()) return ranked_.empty() ? rank_in(ranked_big_) : rank_in(ranked_);
    if (distance > top_ - 1 - kFirstKey) return out.set(i, top_ - 1, true);
    out.set(i, kFirstKey + static_cast<uint64_t>(distance), inexact);
  }

  void place_special(State state, Places& out, size_t i) const {
    out.set(i, state == kMissing ? kMissingKey : state == kLowest ? kLowestKey : top_);
  }

  // The map in 64-bit arithmetic, if it needs no division.
  std::optional<KeyLine> line_of(const Affine& map) const {
    if (is_ranked() || map.factor % map.divisor != 0) return std::nullopt;
    bool inexact = false, unused = false;
    const BigInt factor = map.factor / map.divisor, shift = floor_divide(map.shift, map.divisor, inexact);
    const BigInt least = -floor_divide(shift, factor, unused),
                 most = floor_divide<BigInt>(span_ - shift, factor, unused);
    if (least > INT64_MAX || most < INT64_MIN) return std::nullopt;
    return KeyLine{least < INT64_MIN ? INT64_MIN : static_cast<int64_t>(least),
                   most > INT64_MAX ? INT64_MAX : static_cast<int64_t>(most),
                   static_cast<uint64_t>(wrap(factor)),
                   static_cast<uint64_t>(wrap(shift)) + kFirstKey,
                   inexact,
                   top_};
  }

  std::unique_ptr<Locator> exact_locator(const ValuesPtr& values, const Affine& map) const {
    const std::optional<KeyLine> line = line_of(map);
    if (!line) return wide_locator(values, map);
    const auto read = [values](size_t begin, size_t count, const auto& use) {
      if (const int64_t* ticks = array_in_place<int64_t>(values->column, begin, count)) {
        use(ticks, nullptr);
        return true;
      }
      ExactBlock block;
      values->read_exact(begin, count, block);
      if (block.width != ExactBlock::Width::narrow) return false;
      use(block.narrow, block.all_finite ? nullptr : block.states);
      return true;
    };
    return make_line_locator(*line, read, wide_locator(values, map));
  }

  // For ticks of any width, under any map.
  std::unique_ptr<Locator> wide_locator(const ValuesPtr& values, const Affine& map) const {
    return make_locator([this, values, map](size_t begin, size_t count, Places& out) {
      ExactBlock block;
      values->read_exact(begin, count, block);

      block.visit([&](const auto* ticks) {
        for (size_t i = 0; i < count; ++i) {
          if (block.state(i) != kFinite) {
            place_special(block.state(i), out, i);
            continue;
          }
          map.apply(ticks[i], [&](const auto& top, const auto& bottom) {
            bool inexact = false;
            const auto distance = bottom == 1 ? top : floor_divide(top, bottom, inexact);
            place(distance, inexact, out, i);
          });
        }
      });
    });
  }

  // x * factor is a rounded product plus an error that fma gives exactly, so rationals are seldom needed.
  std::unique_ptr<Locator> real_locator(const ValuesPtr& values, const Affine& map) const {
    const bool simple = magnitude_bits(map.factor) <= 53 && magnitude_bits(map.shift) < 126 &&
                        magnitude_bits(map.divisor) < 126;
    return make_locator([this, values, map, simple](size_t begin, size_t count, Places& out) {
      double reals[kBlockRows];
      values->read_real(begin, count, reals);
      const auto factor = static_cast<double>(map.factor);
      const Int128 shift = wrap(map.shift), divisor = wrap(map.divisor);
      for (size_t i = 0; i < count; ++i) {
        const double x = reals[i], product = x * factor;
        bool inexact = false;
        if (!std::isfinite(x)) {
          place_special(state_of(x), out, i);
        } else if (simple && std::abs(product) < (factor == 1 ? 0x1p62 : 0x1p52)) {
          const auto truncated = static_cast<int64_t>(product);
          double rest = product - static_cast<double>(truncated);
          if (factor != 1 && rest == 0) rest = std::fma(x, factor, -product);
          const Int128 top = Int128{truncated - (rest < 0)} + shift;
          const Int128 distance = divisor == 1 ? top : floor_divide(top, divisor, inexact);
          place(distance, inexact || rest != 0, out, i);
        } else {
          const BigInt distance = floor_of((Rational(x) * map.factor + map.shift) / map.divisor, inexact);
          place(distance, inexact, out, i);
        }
      }
    });
  }

  ValuesPtr values_;
  BigInt least_, span_;
  const int64_t* ascending_ = nullptr;
  std::vector<Int128> ranked_;
  std::vector<BigInt> ranked_big_;
};

}  // namespace

std::unique_ptr<Axis> make_exact_axis(const ValuesPtr& values) { return std::make_unique<ExactAxis>(values); }

}  // namespace condjoin
