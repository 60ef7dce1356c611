// Floats. A key is the number of doubles between the least value and this one.
#include <mutex>

#include "kernels/extent.hpp"
#include "keys/axis.hpp"
#include "keys/float_order.hpp"
#include "keys/key_kernels.hpp"
#include "keys/values.hpp"

namespace condjoin {
namespace {

struct Ordinals {
  alignas(64) int64_t values[kBlockRows];
  uint8_t states[kBlockRows];

  void read(const Values& source, size_t begin, size_t count) {
    double reals[kBlockRows];
    source.read_real(begin, count, reals);
    float_ordinals(reals, count, values, states);
  }
};

// The ordinal of the last double at or below top / bottom.
template <class Int>
int64_t floor_ordinal(const Int& top, const Int& bottom, bool& inexact) {
  constexpr int64_t kExact = int64_t{1} << 53;
  double nearest = 0;
  int excess = 0;  // the sign of nearest - top / bottom
  const auto sign = [](const auto& a, const auto& b) { return (a > b) - (a < b); };
  if (bottom == 1 && top >= INT64_MIN && top <= INT64_MAX) {
    const auto whole = static_cast<int64_t>(top);
    nearest = static_cast<double>(whole);
    excess = nearest >= 0x1p63 ? 1 : sign(static_cast<int64_t>(nearest), whole);
  } else if (top > -kExact && top < kExact && bottom < kExact) {
    const auto a = static_cast<double>(static_cast<int64_t>(top)),
               b = static_cast<double>(static_cast<int64_t>(bottom));
    nearest = a / b;
    excess = sign(std::fma(nearest, b, -a), 0.0);
  } else {
    const Rational exact{BigInt(top), BigInt(bottom)};
    nearest = static_cast<double>(exact);
    excess = std::isinf(nearest) ? sign(nearest, 0.0) : sign(Rational(nearest), exact);
  }
  inexact = excess != 0;
  return ordinal_of(nearest) - (excess > 0);
}

class RealAxis final : public Axis {
 public:
  explicit RealAxis(ValuesPtr values) : values_(std::move(values)) {
    std::mutex mutex;
    Extent all;
    parallel_blocks(values_->rows, [&](size_t begin, size_t count) {
      Ordinals ordinals;
      ordinals.read(*values_, begin, count);
      const Extent extent = extent_of(ordinals.values, ordinals.states, count);
      const std::lock_guard lock(mutex);
      all = {std::min(all.least, extent.least), std::max(all.most, extent.most)};
    });
    if (all.least > all.most) all = {0, 0};
    const uint64_t shift = kFirstKey - static_cast<uint64_t>(all.least);
    top_ = static_cast<uint64_t>(all.most) + shift + 1;
    line_ = {all.least, all.most, 1, shift, false, top_};
  }

  std::unique_ptr<Locator> own_keys() const override { return real_locator(values_); }

  std::unique_ptr<Locator> locator(const Comparison& comparison) const override {
    if (comparison.band) return band_locator(comparison.bound, *comparison.band);
    return comparison.bound->domain == Domain::real ? real_locator(comparison.bound)
                                                    : exact_locator(comparison.bound);
  }

 private:
  void place(int64_t ordinal, bool inexact, Places& out, size_t i) const {
    if (ordinal < line_.least) return out.set(i, kLowestKey, true);
    if (ordinal > line_.most) return out.set(i, top_ - 1, true);
    out.set(i, static_cast<uint64_t>(ordinal) + line_.shift, inexact);
  }

  std::unique_ptr<Locator> real_locator(const ValuesPtr& values) const {
    return make_locator([this, values](size_t begin, size_t count, Places& out) {
      Ordinals ordinals;
      ordinals.read(*values, begin, count);
      place_on_line(ordinals.values, ordinals.states, count, line_, out);
    });
  }

  std::unique_ptr<Locator> exact_locator(const ValuesPtr& values) const {
    return make_locator([this, values, map = Affine(values->unit, values->constant)](
                            size_t begin, size_t count, Places& out) {
      ExactBlock block;
      values->read_exact(begin, count, block);
      block.visit([&](const auto* ticks) {
        bool inexact = false;
        int64_t ordinal = 0;
        for (size_t i = 0; i < count; ++i) {
          if (i == 0 || ticks[i] != ticks[i - 1]) {
            ordinal = map.apply(ticks[i], [&](const auto& top, const auto& bottom) {
              return floor_ordinal(top, bottom, inexact);
            });
          }
          switch (block.state(i)) {
            case kFinite:
              place(ordinal, inexact, out, i);
              break;
            case kMissing:
              out.set(i, kMissingKey);
              break;
            default:
              place(block.state(i) == kLowest ? -kInfinityOrdinal : kInfinityOrdinal, false, out, i);
          }
        }
      });
    });
  }

  // A rounded difference never falls as its first operand grows, so each edge is found by searching the
  // doubles around x ± limit for the last that passes the test as it was written.
  std::unique_ptr<Locator> band_locator(const ValuesPtr& values, double limit) const {
    return make_locator([this, values, limit](size_t begin, size_t count, Places& out) {
      double reals[kBlockRows];
      values->read_real(begin, count, reals);
      const auto upper_edge = [limit](double x) {
        if (std::isinf(x)) return kInfinityOrdinal - (x > 0);  // inf - inf is NaN
        return last_passing(ordinal_of(x + limit), [=](double y) { return y - x <= limit; });
      };
      for (size_t i = 0; i < count; ++i) {
        const double x = reals[i];
        if (std::isnan(x) || limit < 0 || (std::isinf(x) && !std::isinf(limit))) {
          out.set(i, kMissingKey);
          continue;
        }
        place(-upper_edge(-x), false, out, i);
        const uint64_t first = out.above[i];
        place(upper_edge(x), false, out, i);
        out.above[i] = first;
      }
    });
  }

  ValuesPtr values_;
  KeyLine line_;
};

}  // namespace

std::unique_ptr<Axis> make_real_axis(const ValuesPtr& values) { return std::make_unique<RealAxis>(values); }

}  // namespace condjoin
