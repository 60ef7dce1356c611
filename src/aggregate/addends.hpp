// The values that folds take, from columns, and columns from their totals.
#pragma once

#include "aggregate/monoids.hpp"
#include "arrow/column.hpp"
#include "base/parallel.hpp"

namespace condjoin {

// 1 for each value and 0 for each missing one, or nothing if none is missing.
Buffer<uint32_t> ones_where_present(const Column& column);

// A number column as doubles, with `if_missing` for nulls and NaN.
Buffer<double> floats_or(const Column& column, double if_missing);

// An integer column, with 1 for nulls.
Buffer<Int128> exact_factors(const Column& column);

// The ticks of an exact column, with 0 for nulls, as digits in base 2^62, lowest first: as few as its values
// need. Each digit is summed on its own, so that no sum overflows on the way.
std::vector<Buffer<int64_t>> split_into_limbs(const Column& column);

using Limbs = std::span<const std::span<const ExactSum::State>>;

// From the totals for a column of `type`. A result that does not fit is an `aggregate-overflow`.
Column exact_sums(std::string_view name, Limbs limbs, const Type& type);
Column exact_products(std::string_view name, std::span<const Int128> products, const Type& type);
// Null where the count is 0. Times keep their type, rounded towards zero; numbers become float64.
Column exact_means(Limbs limbs, const uint32_t* counts, const Type& type);

// value(row) for each row, in parallel. With `counts`, a row whose count is 0 is null.
template <class T, class Value>
Column compute_column(std::string format, size_t rows, const uint32_t* counts, const Value& value) {
  Buffer<T> values(rows);
  parallel_ranges(rows, kLightGrain, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row)
      values[row] = counts && counts[row] == 0 ? T{} : static_cast<T>(value(row));
  });
  return make_column(
      "", make_type(std::move(format)), std::move(values),
      counts ? make_bitmap(rows, [=](size_t row) { return counts[row] > 0; }) : Buffer<uint64_t>());
}

}  // namespace condjoin
