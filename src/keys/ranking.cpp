#include "keys/ranking.hpp"

#include <atomic>
#include <numeric>

#include "arrow/read.hpp"
#include "base/trace.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/axis.hpp"

namespace condjoin {

ValueKeys::ValueKeys(const Column& column, bool missing_first) : keys(column.size()) {
  const auto axis = Axis::make(bind_ranking(column), true);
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
    order = Buffer<Row>(rows);
    if (column && may_have_missing(*column)) {
      const Buffer<uint8_t> missing = missing_flags(*column);
      present = std::ranges::count(missing, 0);
      size_t next[] = {backwards ? rows - present : 0, backwards ? 0 : present};
      for (size_t row = 0; row < rows; ++row) order[next[missing[row]]++] = row;
    } else {
      std::iota(order.begin(), order.end(), 0);
    }
  } else {
    const ValueKeys values(*column, backwards);
    present -= values.missing;
    order = sort_rows({.rows = rows, .keys = {values.keys.data(), true}, .largest_key = values.largest});
  }
  if (backwards) std::ranges::reverse(order);
  parallel_ranges(rows, kLightGrain, [&](size_t begin, size_t end) {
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
