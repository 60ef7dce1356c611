#include "aggregate/row_sorting.hpp"

#include <optional>

#include "kernels/gather.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

// Keeps the order of `rows` within each stretch.
Buffer<Row> regrouped(std::span<const Row> rows, std::span<const uint32_t> starts) {
  Buffer<uint32_t> stretch_of(rows.size()), next(starts);
  for (size_t i = 0; i + 1 < starts.size(); ++i)
    std::fill(&stretch_of[starts[i]], &stretch_of[starts[i + 1]], i);
  Buffer<Row> result(rows.size());
  for (const Row row : rows) result[next[stretch_of[row]]++] = row;
  return result;
}

Buffer<Row> sorted(std::span<const uint64_t> keys, uint64_t largest, bool descending) {
  return sort_rows(
      {.rows = keys.size(), .keys = {keys.data(), true}, .largest_key = largest, .descending = descending});
}

}  // namespace

// Sorting keeps the order of ties, so the last column is sorted by first.
Buffer<Row> rows_in_order(std::span<const SortColumn> columns) {
  std::optional<Buffer<Row>> rows;
  for (size_t i = columns.size(); i-- > 0;) {
    const auto& [column, descending] = columns[i];
    const ValueKeys values(column, descending);
    if (rows) {
      rows = permute(rows->data(), sorted(permute(values.keys.data(), *rows), values.largest, descending));
    } else {
      rows = sorted(values.keys, values.largest, descending);
    }
  }
  return std::move(*rows);
}

Buffer<Row> stretches_in_order(std::span<const SortColumn> columns, std::span<const uint32_t> starts) {
  return regrouped(rows_in_order(columns), starts);
}

Column without_repeats(const Column& values, std::span<const uint32_t> starts) {
  const ValueKeys keys(values, false);
  const Buffer<Row> by_value = regrouped(sorted(keys.keys, keys.largest, false), starts);
  Buffer<Row> kept(values.size());
  for (size_t stretch = 0; stretch + 1 < starts.size(); ++stretch) {
    for (size_t i = starts[stretch]; i < starts[stretch + 1]; ++i) {
      const bool repeats = i > starts[stretch] && keys.keys[by_value[i]] == keys.keys[by_value[i - 1]];
      kept[by_value[i]] = repeats ? kNoRow : by_value[i];
    }
  }
  return take(values, kept, true);
}

}  // namespace condjoin
