// Floats. A key is the number of doubles between the least value and this one.
#include <mutex>

#include "expr/float_order.hpp"
#include "expr/values.hpp"
#include "kernels/extent.hpp"
#include "kernels/in_place.hpp"
#include "keys/axis.hpp"
#include "keys/line_locator.hpp"

namespace condjoin {
namespace {

struct Ordinals {
  alignas(64) int64_t values[kBlockRows];
  uint8_t states[kBlockRows];
  bool has_missing;

  void read(const Values& source, size_t begin, size_t count) {
    double copy[kBlockRows];
    const double* reals = array_in_place<double>(source.column, begin, count);
    if (!reals) source.read_real(begin, count, copy);
    has_missing = float_ordinals(reals ? reals : copy, count, values, states);
  }
  const uint8_t* states_if_any() const { return has_missing ? states : nullptr; }
};

class RealAxis final : public Axis {
 public:
  explicit RealAxis(ValuesPtr values) : values_(std::move(values)) {
    std::mutex mutex;
    Extent all;
    parallel_blocks(values_->rows, [&](size_t begin, size_t count) {
      Ordinals ordinals;
      ordinals.read(*values_, begin, count);
      const Extent extent = extent_of(ordinals.values, ordinals.states_if_any(), count);
      const std::lock_guard lock(mutex);
      all.include(extent);
    });
    if (all.least > all.most) all = {0, 0};
    const uint64_t shift = kFirstKey - static_cast<uint64_t>(all.least);
    top_ = static_cast<uint64_t>(all.most) + shift + 1;
    line_ = {all.least, all.most, 1, shift, false, top_};
  }

  std::unique_ptr<Locator> own_keys() const override { return real_locator(values_); }

  std::unique_ptr<Locator> locator(const Comparison& comparison) const override {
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
    const auto read = [values](size_t begin, size_t count, const auto& use) {
      Ordinals ordinals;
      ordinals.read(*values, begin, count);
      use(ordinals.values, ordinals.states_if_any());
      return true;
    };
    return make_line_locator(line_, read, nullptr);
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
              const NearestDouble nearest = nearest_double(top, bottom);
              inexact = nearest.excess != 0;
              return ordinal_of(nearest.value) - (nearest.excess > 0 ? 1 : 0);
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

  ValuesPtr values_;
  KeyLine line_;
};

}  // namespace

std::unique_ptr<Axis> make_real_axis(const ValuesPtr& values) { return std::make_unique<RealAxis>(values); }

}  // namespace condjoin
