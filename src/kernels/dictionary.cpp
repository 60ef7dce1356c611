#include "kernels/dictionary.hpp"

#include <numeric>

#include "arrow/read.hpp"
#include "base/block.hpp"
#include "kernels/gather.hpp"
#include "kernels/label_map.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {
namespace {

bool has_bytes(const Type& type) { return !type.labels && has_value_bytes(type.layout); }

struct DistinctLabels {
  // Equal for equal labels, by label.
  Buffer<Row> codes;
  // The first label with each code.
  std::vector<Row> firsts;
};

// Labels that are not plain bytes all count as distinct.
DistinctLabels find_distinct(const Column& labels) {
  DistinctLabels distinct{Buffer<Row>(labels.size())};
  if (!has_bytes(labels.type())) {
    std::iota(distinct.codes.begin(), distinct.codes.end(), 0);
    distinct.firsts.assign(distinct.codes.begin(), distinct.codes.end());
    return distinct;
  }
  const TextTable table(labels, distinct.codes.data());
  distinct.firsts.resize(table.size());
  for (size_t code = 0; code < table.size(); ++code) distinct.firsts[code] = table.first_row(code);
  // Null labels share the last code.
  if (const Row* null = std::ranges::find(distinct.codes, kNullId); null != distinct.codes.end()) {
    distinct.firsts.push_back(null - distinct.codes.data());
    std::ranges::replace(distinct.codes, kNullId, static_cast<Row>(table.size()));
  }
  return distinct;
}

Buffer<uint64_t> validity_of(const Column& column) {
  if (!column.may_have_nulls()) return {};
  Buffer<uint8_t> nulls(column.size());
  read_nulls(column, 0, column.size(), nulls.data());
  return make_bitmap(nulls.size(), [&](size_t i) { return nulls[i] == 0; });
}

}  // namespace

Column unify_labels(const Column& dictionary) {
  if (dictionary.chunks().size() <= 1) return dictionary;
  const StackedLabels stacked(dictionary);
  if (stacked.are_shared()) return dictionary;
  const DistinctLabels distinct = find_distinct(stacked.labels());
  const Column labels = take(stacked.labels(), distinct.firsts);

  Type type = dictionary.type();
  const size_t index_bits = 8 * type.width - (type.kind == Kind::signed_integer);
  if (labels.size() > low_bits(index_bits)) {
    type.format = "i";
    type.kind = Kind::signed_integer;
    type.width = sizeof(int32_t);
  }
  Chunk chunk{.length = dictionary.size(), .labels = std::make_shared<Chunk>(only_chunk(labels))};
  chunk.adopt(validity_of(dictionary));
  visit_integer_storage(type, [&]<class Index>(Index) {
    Buffer<Index> indices(chunk.length);
    parallel_blocks(chunk.length, [&](size_t begin, size_t count) {
      Row codes[kBlockRows];
      stacked.map<Row>(begin, count, 0, codes,
                       [all = distinct.codes.data()](size_t label) { return all[label]; });
      std::copy_n(codes, count, &indices[begin]);
    });
    chunk.adopt(std::move(indices));
  });
  return dictionary.with_data(std::make_shared<Type>(std::move(type)), {std::move(chunk)});
}

Table unify_labels(Table table) {
  for (Column& column : table.columns) {
    if (column.type().labels && column.type().can_gather()) column = unify_labels(column);
  }
  return table;
}

Column labels_of(const Column& unified) {
  std::vector<Chunk> labels;
  if (!unified.chunks().empty()) labels.push_back(*unified.chunks().front().labels);
  return unified.with_data(unified.type().labels, std::move(labels));
}

bool same_labels(const Column& a, const Column& b) {
  const Column first = labels_of(a), second = labels_of(b);
  const bool alike =
      first.type().same_storage(second.type()) || (first.type().is_text() && second.type().is_text());
  if (!alike || first.size() != second.size()) return false;
  for (size_t i = 0; i < first.size(); ++i) {
    const Chunk &x = first.chunks()[0], &y = second.chunks()[0];
    if (x.is_valid(i) != y.is_valid(i)) return false;
    if (!x.is_valid(i)) continue;
    if (first.type().layout == Layout::bits) {
      if (bit_at(x.buffers[1], x.offset + i) != bit_at(y.buffers[1], y.offset + i)) return false;
    } else if (!has_bytes(first.type()) || bytes_at(first.type(), x, i) != bytes_at(second.type(), y, i)) {
      return false;
    }
  }
  return true;
}

Column decode_dictionary(const Column& dictionary) {
  const StackedLabels stacked(dictionary);
  Buffer<Row> positions(dictionary.size());
  parallel_ranges(positions.size(), kLightGrain, [&](size_t begin, size_t end) {
    stacked.map(begin, end - begin, kNoRow, &positions[begin],
                [](size_t label) { return static_cast<Row>(label); });
  });
  const Column decoded = take(stacked.labels(), positions, dictionary.may_have_nulls());
  return decoded.type().labels ? decode_dictionary(decoded) : decoded;
}

}  // namespace condjoin
