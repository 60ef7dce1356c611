#include "keys/ranking.hpp"

#include <atomic>
#include <numeric>

#include "arrow/read.hpp"
#include "base/trace.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/axis.hpp"

namespace condjoin {

namespace {

// Rows in the order of the values so far. Those that are equal in all of them form a class.
struct SortedClasses {
  Buffer<Row> order;
  Buffer<uint32_t> classes;  // by row, numbered in order; empty while there is one
  size_t count = 1;

  void sort_by(const ValueKeys& values, bool descending) {
    order = sort_rows({values.keys.size(),
                       classes.empty() ? nullptr : classes.data(),
                       count,
                       {values.keys.data(), true},
                       values.largest,
                       descending});
  }

  // After sort_by with the same values.
  void split_by(const ValueKeys& values) {
    Buffer<uint8_t> starts_class(order.size());
    parallel_blocks(order.size(), [&](size_t begin, size_t size) {
      for (size_t at = begin; at < begin + size; ++at) {
        const Row row = order[at], before = order[at - (at > 0)];
        starts_class[at] =
            values.keys[row] != values.keys[before] || (!classes.empty() && classes[row] != classes[before]);
      }
    });
    classes.grow(order.size());
    uint32_t last = 0;
    for (size_t at = 0; at < order.size(); ++at) classes[order[at]] = last += starts_class[at];
    count = size_t{last} + 1;
  }
};

}  // namespace

ValueKeys::ValueKeys(const Column& column, bool missing_first)
    : ValueKeys(bind_ranking(column), column.size(), missing_first) {}

ValueKeys::ValueKeys(const ValuesPtr& values, size_t rows, bool missing_first) : keys(rows) {
  const auto axis = Axis::make(values, true);
  const auto own_keys = axis->own_keys();
  largest = axis->top() + 1;
  const uint64_t if_missing = missing_first ? kMissingKey : largest;
  std::atomic<size_t> found = 0;
  parallel_blocks(keys.size(), [&](size_t begin, size_t count) {
    Places places;
    own_keys->locate(begin, count, places);
    std::replace_copy(places.below, places.below + count, &keys[begin], kMissingKey, if_missing);
    found += std::count(places.below, places.below + count, kMissingKey);
  });
  missing = found;
}

Ranking::Ranking(Keep::Rule rule, const Column* column, size_t rows) : ranks(rows), present(rows) {
  const Phase phase("keys");
  // `last` and `largest` are an ascending order read backwards, so missing values must sort first in it.
  const bool backwards = rule == Keep::Rule::last || rule == Keep::Rule::largest;
  if (rule == Keep::Rule::first || rule == Keep::Rule::last) {
    order = every_row(rows);
    if (column && may_have_missing(*column)) {
      const Buffer<uint8_t> missing = missing_flags(*column);
      present = std::ranges::count(missing, 0);
      size_t next[] = {backwards ? rows - present : 0, backwards ? 0 : present};
      for (size_t row = 0; row < rows; ++row) order[next[missing[row]]++] = row;
    }
  } else {
    const ValueKeys values(*column, backwards);
    present -= values.missing;
    order = sort_rows({.rows = rows, .keys = {values.keys.data(), true}, .largest_key = values.largest});
  }
  if (backwards) std::ranges::reverse(order);
  number_rows();
}

// Where later rows come first, the rows are sorted worst first, and then reversed.
Ranking::Ranking(std::span<const OrderedValues> by, const Keep& keep, size_t rows)
    : ranks(rows), present(rows) {
  const Phase phase("keys");
  const bool backwards = keep.prefers_later_rows();
  SortedClasses sorted;
  for (const OrderedValues& each : by) {
    const ValueKeys values(each.values, rows, each.descending);
    sorted.sort_by(values, each.descending != backwards);
    if (&each != &by.back() || keep.with_ties) sorted.split_by(values);
    if (sorted.count == rows) break;
  }
  order = by.empty() ? rows_where(rows, [](size_t) { return true; }) : std::move(sorted.order);
  if (backwards) std::ranges::reverse(order);
  number_rows();
  if (!keep.with_ties) return;
  last_equal = Buffer<uint32_t>(rows);
  for (size_t rank = rows; rank-- > 0;) {
    const bool ties_next =
        rank + 1 < rows && (by.empty() || sorted.classes[order[rank]] == sorted.classes[order[rank + 1]]);
    last_equal[rank] = ties_next ? last_equal[rank + 1] : rank;
  }
}

void Ranking::number_rows() {
  parallel_ranges(order.size(), kLightGrain, [&](size_t begin, size_t end) {
    for (size_t rank = begin; rank < end; ++rank) ranks[order[rank]] = rank;
  });
}

Buffer<Row> Ranking::rows_of(Buffer<uint32_t> found, size_t limit) const {
  parallel_blocks(found.size(), [&](size_t begin, size_t count) {
    for (uint32_t& rank : std::span(&found[begin], count)) rank = rank < limit ? order[rank] : kNoRow;
  });
  return found;
}

bool may_have_missing(const Column& column) {
  return column.may_have_nulls() || column.type().values().kind == Kind::floating;
}

Buffer<uint8_t> missing_flags(const Column& column) {
  if (column.type().labels) return missing_flags(decode_dictionary(column));
  Buffer<uint8_t> flags(column.size());
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    if (column.type().kind != Kind::floating) return read_nulls(column, begin, count, &flags[begin]);
    double values[kBlockRows];
    read_floats(column, begin, count, values);
    for (size_t i = 0; i < count; ++i) flags[begin + i] = std::isnan(values[i]);
  });
  return flags;
}

}  // namespace condjoin
