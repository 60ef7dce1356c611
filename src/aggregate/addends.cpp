#include "aggregate/addends.hpp"

#include <atomic>

#include "base/error.hpp"
#include "keys/ranking.hpp"
#include "keys/typing.hpp"

namespace condjoin {
namespace {

constexpr int kLimbBits = 62;

// Calls use(first row, ticks, block) for each block, in parallel.
template <class Use>
void for_each_exact(const Column& column, const Use& use) {
  const Values values = bind_column(column, false);
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    ExactBlock block;
    values.read_exact(begin, count, block);
    block.visit([&](const auto* ticks) { use(begin, std::span(ticks, count), block); });
  });
}

// Returns use(the row's total), in 128 bits if there is one limb.
template <class Use>
auto with_total(Limbs limbs, size_t row, const Use& use) {
  if (limbs.size() == 1) return use(ExactSum::result(limbs[0][row]));
  BigInt total;
  for (size_t limb = limbs.size(); limb-- > 0;)
    total = total * (int64_t{1} << kLimbBits) + ExactSum::result(limbs[limb][row]);
  return use(total);
}

struct Decimal256 {
  Int128 low, high;
};

// with_row(row, use) returns use(the row's result).
template <class T, class WithRow>
Column checked_results(std::string_view name, size_t rows, const WithRow& with_row, const std::string& format,
                       const BigInt& least, const BigInt& most) {
  const Int128 narrow_least = wrap(least), narrow_most = wrap(most);
  return compute_column<T>(format, rows, nullptr, [&](size_t row) {
    return with_row(row, [&]<class Int>(const Int& total) {
      constexpr bool kWide = std::is_same_v<T, Decimal256>;
      if (std::is_same_v<Int, BigInt> ? total < least || total > most
                                      : !kWide && (total < narrow_least || total > narrow_most)) {
        fail(ErrorKind::overflow, "aggregate-overflow",
             "Aggregate '{}' does not fit its type, {}, at left row {}. Cast the column to a float, or to a "
             "wider type.",
             name, Type::parse(format).describe(), row);
      }
      if constexpr (kWide) {
        return Decimal256{wrap(total), high_half(total)};
      } else {
        return static_cast<T>(wrap(total));
      }
    });
  });
}

template <class WithRow>
Column whole_results(std::string_view name, size_t rows, const WithRow& with_row, const Type& type) {
  if (type.kind == Kind::unsigned_integer)
    return checked_results<uint64_t>(name, rows, with_row, "L", 0, UINT64_MAX);
  return checked_results<int64_t>(name, rows, with_row, type.kind == Kind::duration ? type.format : "l",
                                  INT64_MIN, INT64_MAX);
}

}  // namespace

Buffer<uint32_t> ones_where_present(const Column& column) {
  const Buffer<uint8_t> missing = missing_flags(column);
  if (!std::memchr(missing.data(), 1, missing.size())) return {};
  Buffer<uint32_t> ones(missing.size());
  std::ranges::transform(missing, ones.data(), [](uint8_t flag) { return 1 - flag; });
  return ones;
}

Buffer<double> floats_or(const Column& column, double if_missing) {
  const Values values = bind_column(column, true);
  Buffer<double> floats(column.size());
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    values.read_real(begin, count, &floats[begin]);
    for (double& value : std::span(&floats[begin], count)) value = std::isnan(value) ? if_missing : value;
  });
  return floats;
}

Buffer<Int128> exact_factors(const Column& column) {
  Buffer<Int128> factors(column.size());
  for_each_exact(column, [&](size_t begin, auto ticks, const ExactBlock& block) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      const bool huge = ticks[i] > ExactProduct::kTooLarge || ticks[i] < -ExactProduct::kTooLarge;
      factors[begin + i] = block.state(i) != kFinite ? 1 : huge ? ExactProduct::kTooLarge : wrap(ticks[i]);
    }
  });
  return factors;
}

std::vector<Buffer<int64_t>> split_into_limbs(const Column& column) {
  std::vector<Buffer<int64_t>> limbs;
  limbs.emplace_back(column.size());
  std::atomic<bool> one_is_enough = true;
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    if constexpr (std::is_same_v<Int, int64_t>) {
      std::ranges::copy(ticks, &limbs[0][begin]);
    } else {
      one_is_enough = false;
    }
  });
  if (one_is_enough) return limbs;
  while (limbs.size() * kLimbBits < 8 * column.type().values().width) limbs.emplace_back(column.size());
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      Int rest = ticks[i];
      for (Buffer<int64_t>& limb : limbs) {
        limb[begin + i] = static_cast<int64_t>(rest % (int64_t{1} << kLimbBits));
        rest /= int64_t{1} << kLimbBits;
      }
    }
  });
  return limbs;
}

Column exact_products(std::string_view name, std::span<const Int128> products, const Type& type) {
  return whole_results(
      name, products.size(), [=](size_t row, const auto& use) { return use(products[row]); }, type);
}

Column exact_sums(std::string_view name, Limbs limbs, const Type& type) {
  const size_t rows = limbs[0].size();
  const auto with_row = [=](size_t row, const auto& use) { return with_total(limbs, row, use); };
  if (type.kind != Kind::decimal) return whole_results(name, rows, with_row, type);
  const bool wide = type.precision > 38;
  const BigInt most = numerator(power_of_ten(wide ? 76 : 38)) - 1;
  return wide
             ? checked_results<Decimal256>(name, rows, with_row, fmt::format("d:76,{},256", type.scale),
                                           -most, most)
             : checked_results<Int128>(name, rows, with_row, fmt::format("d:38,{}", type.scale), -most, most);
}

Column exact_means(Limbs limbs, const uint32_t* counts, const Type& type) {
  if (type.tick_ns) {
    return compute_column<int64_t>(type.format, limbs[0].size(), counts,
                                   [&](size_t row) { return ExactSum::result(limbs[0][row]) / counts[row]; });
  }
  const auto ticks_in_one = static_cast<double>(power_of_ten(type.scale));
  return compute_column<double>("g", limbs[0].size(), counts, [&](size_t row) {
    return with_total(limbs, row, [](const auto& total) { return static_cast<double>(total); }) /
           (counts[row] * ticks_in_one);
  });
}

}  // namespace condjoin
