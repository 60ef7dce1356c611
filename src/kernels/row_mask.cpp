#include "kernels/row_mask.hpp"

#include "base/parallel.hpp"
#include "kernels/compress.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

// The mask is cut into parts of this many words. Their counts give each part its place in the result.
constexpr size_t kPartWords = 128;
// A task gathers about this many values, or skips through as many rows as cost the same.
constexpr size_t kTaskValues = 8192;

}  // namespace

// A loop that ends with a word's last bit is mispredicted once a word, so it is only for very sparse masks.
void list_rows(std::span<const uint64_t> words, size_t count, Row first, Row* __restrict rows) {
  constexpr size_t kSparseWordsPerRow = 4;
  if (count >= words.size() / kSparseWordsPerRow) return list_set_bits(words, first, rows);
  for (const uint64_t word : words) {
    for_each_bit(word, [&](uint32_t bit) { *rows++ = first + bit; });
    first += 64;
  }
}

size_t count_rows(std::span<const uint64_t> mask) {
  size_t count = 0;
  for (const uint64_t word : mask) count += std::popcount(word);
  return count;
}

Table take_where(const Table& table, const RowMask& mask) {
  const size_t parts = ceil_div(mask.size(), kPartWords);
  const auto words_of = [&](size_t part) {
    return std::span(mask).subspan(part * kPartWords, std::min(kPartWords, mask.size() - part * kPartWords));
  };
  std::vector<size_t> starts(parts + 1);
  for (size_t part = 0; part < parts; ++part) starts[part + 1] = starts[part] + count_rows(words_of(part));
  Table result{.rows = starts.back()};
  if (result.rows == table.rows) return materialize(table);

  std::vector<std::unique_ptr<Gather>> gathers;
  gathers.reserve(table.columns.size());
  for (const Column& column : table.columns) gathers.push_back(Gather::make(column, result.rows, false));
  const size_t values = result.rows * gathers.size() + mask.size();
  parallel_ranges(parts, ceil_div(parts * kTaskValues, values), [&](size_t begin, size_t end) {
    Row rows[kPartWords * 64 + kListSlack];
    for (size_t part = begin; part < end; ++part) {
      const size_t count = starts[part + 1] - starts[part];
      if (count == 0) continue;
      const size_t first = part * kPartWords * 64;
      bool listed = false;
      for (const auto& gather : gathers) {
        if (gather->write_where(starts[part], first, words_of(part), count)) continue;
        if (!listed) list_rows(words_of(part), count, first, rows);
        listed = true;
        gather->write(starts[part], {rows, count});
      }
    }
  });
  for (const auto& gather : gathers) result.columns.push_back(gather->finish());
  return result;
}

Column take_where(const Column& column, const RowMask& mask) {
  return take_where(Table{{column}, column.size()}, mask).columns.front();
}

}  // namespace condjoin
