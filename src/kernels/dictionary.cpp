#include "kernels/dictionary.hpp"

#include <unordered_map>

#include "arrow/read.hpp"
#include "base/parallel.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

bool same_memory(const Chunk& a, const Chunk& b) {
  return a.length == b.length && a.offset == b.offset && a.children.empty() && !a.labels &&
         a.buffers == b.buffers;
}

bool has_bytes(const Type& type) { return !type.labels && has_value_bytes(type.layout); }

// Every chunk's labels one after another, and each row's position among them.
struct StackedLabels {
  Column labels;
  Buffer<Row> positions;
};

StackedLabels stack_labels(const Column& dictionary) {
  std::vector<Chunk> labels;
  Buffer<Row> positions(dictionary.size());
  size_t base = 0;
  dictionary.for_each_span(0, dictionary.size(), [&](const Chunk& chunk, size_t, size_t length, size_t done) {
    if (labels.empty() || !same_memory(labels.back(), *chunk.labels)) {
      if (!labels.empty()) base += labels.back().length;
      check_row_limit(base + chunk.labels->length);
      labels.push_back(*chunk.labels);
    }
    visit_integer_storage(dictionary.type(), [&]<class Index>(Index) {
      parallel_ranges(length, kLightGrain, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i)
          positions[done + i] = chunk.is_valid(i) ? base + chunk.value<Index>(i) : kNoRow;
      });
    });
  });
  return {dictionary.with_data(dictionary.type().labels, std::move(labels)), std::move(positions)};
}

// Gives each label a code, equal for equal labels, and returns the first label with each code.
std::vector<Row> distinct_labels(const Column& labels, std::vector<Row>& codes) {
  std::vector<Row> firsts;
  std::unordered_map<std::string_view, Row> seen;
  labels.for_each_span(0, labels.size(), [&](const Chunk& chunk, size_t, size_t length, size_t done) {
    check_interrupt();
    for (size_t i = 0; i < length; ++i) {
      Row code = firsts.size();
      if (has_bytes(labels.type()) && chunk.is_valid(i))
        code = seen.try_emplace(bytes_at(labels.type(), chunk, i), code).first->second;
      if (code == firsts.size()) firsts.push_back(done + i);
      codes.push_back(code);
    }
  });
  return firsts;
}

}  // namespace

Column unify_labels(const Column& dictionary) {
  const auto& chunks = dictionary.chunks();
  if (chunks.size() <= 1 || std::ranges::all_of(chunks, [&](const Chunk& chunk) {
        return same_memory(*chunk.labels, *chunks[0].labels);
      })) {
    return dictionary;
  }
  const StackedLabels all = stack_labels(dictionary);
  std::vector<Row> codes;
  const Column labels = take(all.labels, distinct_labels(all.labels, codes));
  Type type = dictionary.type();
  const size_t index_bits = 8 * type.width - (type.kind == Kind::signed_integer);
  if (labels.size() > low_bits(index_bits)) {
    type.format = "i";
    type.kind = Kind::signed_integer;
    type.width = sizeof(int32_t);
  }
  Chunk chunk{.length = dictionary.size(), .labels = std::make_shared<Chunk>(only_chunk(labels))};
  const auto is_valid = [&](size_t i) { return all.positions[i] != kNoRow; };
  chunk.adopt(dictionary.may_have_nulls() ? make_bitmap(chunk.length, is_valid) : Buffer<uint64_t>());
  visit_integer_storage(type, [&]<class Index>(Index) {
    Buffer<Index> indices(chunk.length);
    for (size_t i = 0; i < chunk.length; ++i)
      indices[i] = is_valid(i) ? static_cast<Index>(codes[all.positions[i]]) : 0;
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
  const StackedLabels all = stack_labels(dictionary);
  const Column decoded = take(all.labels, all.positions, dictionary.may_have_nulls());
  return decoded.type().labels ? decode_dictionary(decoded) : decoded;
}

}  // namespace condjoin
