#include "aggregate/exact_results.hpp"

#include "base/exact_number.hpp"

namespace condjoin {
namespace {

struct Decimal256 {
  Int128 low, high;
};

template <class T, class Int>
T stored_as(const Int& total) {
  if constexpr (std::is_same_v<T, Decimal256>) {
    return {wrap(total), high_half(total)};
  } else {
    return static_cast<T>(wrap(total));
  }
}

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

struct BlockSmallSums {
  const SmallSum::State* sums;

  template <class Use>
  auto with(size_t i, const Use& use) const {
    return use(SmallSum::result(sums[i]));
  }
};

struct BlockProducts {
  const Int128* products;

  template <class Use>
  auto with(size_t i, const Use& use) const {
    return use(products[i]);
  }
};

// Returns use(sums_of), where sums_of(block) gives a BlockSmallSums or a BlockSums.
template <class Use>
std::unique_ptr<Result> with_sums(Call& call, const Use& use) {
  if (const Totals<SmallSum>* small = call.small_sums())
    return use([small](const MatchBlock& block) { return BlockSmallSums{small->of(block)}; });
  return use([limbs = call.exact_sums()](const MatchBlock& block) { return BlockSums(limbs, block); });
}

// totals_of(block) returns one of the three above. A result must lie in [least, most].
template <class T, class TotalsOf>
std::unique_ptr<Result> checked(const Call& call, const TotalsOf& totals_of, const std::string& format,
                                const BigInt& least, const BigInt& most) {
  return call.never_null<T>(format, [=, site = call.site](const MatchBlock& block, T* values, uint8_t*) {
    constexpr bool kHoldsAnyInt128 = std::is_same_v<T, Decimal256>;
    const Int128 narrow_least = wrap(least), narrow_most = wrap(most);
    const auto totals = totals_of(block);
    for (size_t i = 0, rows = block.rows(); i < rows; ++i) {
      values[i] = totals.with(i, [&]<class Int>(const Int& total) {
        bool fits = true;
        if constexpr (std::is_same_v<Int, BigInt>) {
          fits = total >= least && total <= most;
        } else if constexpr (std::is_same_v<Int, Int128> && !kHoldsAnyInt128) {
          fits = total >= narrow_least && total <= narrow_most;
        }
        if (!fits) {
          fail(
              ErrorKind::overflow, "aggregate-overflow",
              "Aggregate '{}' does not fit its type, {}, at left row {}. Cast the column to a float, or to a "
              "wider type.",
              site.aggregate, Type::parse(format).describe(), site.first_left_row + block.begin + i);
        }
        if constexpr (std::is_same_v<Int, int64_t>) {
          return stored_as<T>(Int128{total});
        } else {
          return stored_as<T>(total);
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

// divide(sum, count) gives a T. The count is at least 1.
template <class T, class Divide>
std::unique_ptr<Result> means(Call& call, const std::string& format, const Divide& divide) {
  const Totals<Tally>& tally = call.counts();
  return with_sums(call, [&](const auto& sums_of) {
    return call.nullable<T>(
        format, [&tally, sums_of, divide](const MatchBlock& block, T* values, uint8_t* nulls) {
          const uint32_t* counts = tally.of(block);
          const auto sums = sums_of(block);
          const size_t rows = block.rows();
          for (size_t i = 0; i < rows; ++i)
            values[i] =
                sums.with(i, [&](const auto& sum) { return divide(sum, std::max<int64_t>(counts[i], 1)); });
          mark_nulls_below(1, {counts, rows}, nulls);
        });
  });
}

}  // namespace

std::unique_ptr<Result> exact_sum(Call& call) {
  return with_sums(call, [&](const auto& sums_of) {
    const Type& type = call.type();
    if (type.kind != Kind::decimal) return checked_integers(call, sums_of);
    const int digits = type.precision > kDecimal128Digits ? kDecimal256Digits : kDecimal128Digits;
    const BigInt most = numerator(power_of_ten(digits)) - 1;
    const std::string format = decimal_format(digits, type.scale);
    if (digits == kDecimal128Digits) return checked<Int128>(call, sums_of, format, -most, most);
    return checked<Decimal256>(call, sums_of, format, -most, most);
  });
}

std::unique_ptr<Result> exact_product(Call& call) {
  return checked_integers(call, [&products = call.exact_products()](const MatchBlock& block) {
    return BlockProducts{products.of(block)};
  });
}

std::unique_ptr<Result> exact_mean(Call& call) {
  if (call.type().tick_ns) {
    return means<int64_t>(call, call.type().format, []<class Int>(const Int& sum, int64_t count) {
      return static_cast<int64_t>(Int(sum / count));
    });
  }
  const auto ticks_in_one = static_cast<double>(power_of_ten(call.type().scale));
  return means<double>(call, "g", [ticks_in_one](const auto& sum, int64_t count) {
    return static_cast<double>(sum) / (static_cast<double>(count) * ticks_in_one);
  });
}

}  // namespace condjoin
