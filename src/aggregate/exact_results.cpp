#include "aggregate/exact_results.hpp"

#include "base/exact_number.hpp"

namespace condjoin {
namespace {

constexpr int kDecimal128Digits = 38, kDecimal256Digits = 76;

struct Decimal256 {
  Int128 low, high;
};

// The sums of a block's rows, from those of their limbs.
class BlockSums {
 public:
  BlockSums(std::span<const Totals<ExactSum>* const> limbs, const MatchBlock& block)
      : limbs_(limbs), block_(block), lowest_(limbs[0]->of(block)) {}

  // Returns use(the sum), which is an Int128 if there is one limb, and otherwise a BigInt.
  template <class Use>
  auto with(size_t i, const Use& use) const {
    if (limbs_.size() == 1) return use(ExactSum::result(lowest_[i]));
    BigInt sum;
    for (size_t limb = limbs_.size(); limb-- > 0;)
      sum = sum * (int64_t{1} << Limbs::kBits) + ExactSum::result(limbs_[limb]->of(block_)[i]);
    return use(sum);
  }

 private:
  std::span<const Totals<ExactSum>* const> limbs_;
  const MatchBlock& block_;
  const ExactSum::State* lowest_;
};

struct BlockProducts {
  const Int128* products;

  template <class Use>
  auto with(size_t i, const Use& use) const {
    return use(products[i]);
  }
};

// totals_of(block) returns a BlockSums or a BlockProducts. A result must lie in [least, most].
template <class T, class TotalsOf>
std::unique_ptr<Result> checked(const Call& call, const TotalsOf& totals_of, const std::string& format,
                                const BigInt& least, const BigInt& most) {
  return call.never_null<T>(format, [=, name = call.name](const MatchBlock& block, T* values, uint8_t*) {
    constexpr bool kHoldsAnyInt128 = std::is_same_v<T, Decimal256>;
    const Int128 narrow_least = wrap(least), narrow_most = wrap(most);
    const auto totals = totals_of(block);
    for (size_t i = 0, rows = block.rows(); i < rows; ++i) {
      values[i] = totals.with(i, [&]<class Int>(const Int& total) {
        const bool fits = std::is_same_v<Int, BigInt>
                              ? total >= least && total <= most
                              : kHoldsAnyInt128 || (total >= narrow_least && total <= narrow_most);
        if (!fits) {
          fail(
              ErrorKind::overflow, "aggregate-overflow",
              "Aggregate '{}' does not fit its type, {}, at left row {}. Cast the column to a float, or to a "
              "wider type.",
              name, Type::parse(format).describe(), block.begin + i);
        }
        if constexpr (kHoldsAnyInt128) {
          return Decimal256{wrap(total), high_half(total)};
        } else {
          return static_cast<T>(wrap(total));
        }
      });
    }
  });
}

template <class TotalsOf>
std::unique_ptr<Result> checked_integers(const Call& call, const TotalsOf& totals_of) {
  const Type& type = call.type();
  if (type.kind == Kind::unsigned_integer) return checked<uint64_t>(call, totals_of, "L", 0, UINT64_MAX);
  return checked<int64_t>(call, totals_of, type.kind == Kind::duration ? type.format : "l", INT64_MIN,
                          INT64_MAX);
}

}  // namespace

std::unique_ptr<Result> exact_sum(Call& call) {
  const auto sums_of = [limbs = call.exact_sums()](const MatchBlock& block) {
    return BlockSums(limbs, block);
  };
  const Type& type = call.type();
  if (type.kind != Kind::decimal) return checked_integers(call, sums_of);
  const int digits = type.precision > kDecimal128Digits ? kDecimal256Digits : kDecimal128Digits;
  const BigInt most = numerator(power_of_ten(digits)) - 1;
  const std::string format = fmt::format("d:{},{}", digits, type.scale);
  if (digits == kDecimal128Digits) return checked<Int128>(call, sums_of, format, -most, most);
  return checked<Decimal256>(call, sums_of, format + ",256", -most, most);
}

std::unique_ptr<Result> exact_product(Call& call) {
  return checked_integers(call, [&products = call.exact_products()](const MatchBlock& block) {
    return BlockProducts{products.of(block)};
  });
}

std::unique_ptr<Result> exact_mean(Call& call) {
  const Totals<Tally>& tally = call.counts();
  const std::vector<const Totals<ExactSum>*> limbs = call.exact_sums();
  if (call.type().tick_ns) {
    return call.nullable<int64_t>(
        call.type().format, [&tally, limbs](const MatchBlock& block, int64_t* means, uint8_t* nulls) {
          const uint32_t* counts = tally.of(block);
          const ExactSum::State* sums = limbs[0]->of(block);
          for (size_t i = 0, rows = block.rows(); i < rows; ++i) {
            nulls[i] = counts[i] == 0;
            means[i] = static_cast<int64_t>(ExactSum::result(sums[i]) / std::max<uint32_t>(counts[i], 1));
          }
        });
  }
  const auto ticks_in_one = static_cast<double>(power_of_ten(call.type().scale));
  return call.nullable<double>(
      "g", [&tally, limbs, ticks_in_one](const MatchBlock& block, double* means, uint8_t* nulls) {
        const uint32_t* counts = tally.of(block);
        const BlockSums sums(limbs, block);
        for (size_t i = 0, rows = block.rows(); i < rows; ++i) {
          nulls[i] = counts[i] == 0;
          const double sum = sums.with(i, [](const auto& exact) { return static_cast<double>(exact); });
          means[i] = sum / (std::max<uint32_t>(counts[i], 1) * ticks_in_one);
        }
      });
}

}  // namespace condjoin
