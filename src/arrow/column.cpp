#include "arrow/column.hpp"

#include <numeric>

#include "base/error.hpp"

namespace condjoin {
namespace {

template <class Offset>
void adopt_text(Chunk& chunk, std::span<const std::string_view> values, size_t total_bytes) {
  Buffer<Offset> offsets(values.size() + 1);
  Buffer<char> bytes(total_bytes);
  offsets[0] = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    std::ranges::copy(values[i], bytes.data() + offsets[i]);
    offsets[i + 1] = offsets[i] + static_cast<Offset>(values[i].size());
  }
  chunk.adopt(std::move(offsets));
  chunk.adopt(std::move(bytes));
}

}  // namespace

Chunk Chunk::slice(size_t begin, size_t count) const {
  Chunk part = *this;
  part.offset += begin;
  part.length = count;
  return part;
}

Column::Column(std::string name, TypePtr type, std::vector<Chunk> chunks)
    : name(std::move(name)), type_(std::move(type)) {
  auto data = std::make_shared<Data>();
  data->starts.push_back(0);
  data->may_have_nulls = type_->values().kind == Kind::null;
  for (Chunk& chunk : chunks) {
    const bool would_be_only = data->chunks.empty() && &chunk == &chunks.back();
    if (chunk.length == 0 && !would_be_only) continue;
    data->may_have_nulls |= chunk.validity() || (chunk.labels && chunk.labels->validity());
    data->starts.push_back(data->starts.back() + chunk.length);
    data->chunks.push_back(std::move(chunk));
  }
  data_ = std::move(data);
}

Column Column::with_data(TypePtr type, std::vector<Chunk> chunks) const {
  Column column(name, std::move(type), std::move(chunks));
  column.origin = origin;
  return column;
}

Column Column::slice(size_t begin, size_t count) const {
  if (count == size()) return *this;
  std::vector<Chunk> parts;
  for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t) {
    parts.push_back(chunk.slice(first, length));
  });
  if (parts.empty()) parts.push_back(chunks().front().slice(0, 0));
  return with_data(type_, std::move(parts));
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

const Column& Table::column(std::string_view name, std::string_view whose) const {
  if (std::ranges::count(columns, name, &Column::name) == 1)
    return *std::ranges::find(columns, name, &Column::name);
  return columns[find_column(names(), name, whose)];
}

Table Table::slice(size_t begin, size_t count) const {
  Table part{.rows = count};
  for (const Column& column : columns) part.columns.push_back(column.slice(begin, count));
  return part;
}

size_t find_column(std::span<const std::string> names, std::string_view name, std::string_view whose) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(ErrorKind::key, "column-missing", "There is no column '{}' in {}.{}", name, whose,
         suggestion(name, names));
  }
  if (std::find(found + 1, names.end(), name) != names.end()) {
    fail(ErrorKind::value, "column-ambiguous", "Several columns of {} are named '{}'. Rename all but one.",
         whose, name);
  }
  return found - names.begin();
}

void check_row_limit(size_t rows) {
  if (rows > kMaxRows) {
    fail(ErrorKind::value, "limit-exceeded",
         "A table has {} rows, and the limit is {}. Stream it as the left side of join_batches, or use "
         "condjoin.dask.",
         with_commas(rows), with_commas(kMaxRows));
  }
}

Table concatenate(std::span<const Table> parts) {
  if (parts.size() == 1) return parts.front();
  Table whole;
  for (const Table& part : parts) whole.rows += part.rows;
  for (size_t i = 0; i < parts.front().columns.size(); ++i) {
    std::vector<Chunk> chunks;
    for (const Table& part : parts) {
      chunks.insert(chunks.end(), part.columns[i].chunks().begin(), part.columns[i].chunks().end());
    }
    const Column& first = parts.front().columns[i];
    whole.columns.push_back(first.with_data(first.type_ptr(), std::move(chunks)));
  }
  return whole;
}

Column row_numbers(std::string name, size_t rows, size_t first) {
  Type type = Type::parse("l");
  type.layout = Layout::row_number;
  return {std::move(name), std::make_shared<Type>(std::move(type)), {Chunk{.length = rows, .offset = first}}};
}

Buffer<Row> every_row(size_t count) {
  Buffer<Row> rows(count);
  std::iota(rows.begin(), rows.end(), Row{0});
  return rows;
}

Column make_text_column(std::string name, TypePtr type, std::span<const std::string_view> values) {
  size_t total_bytes = 0;
  for (const std::string_view value : values) total_bytes += value.size();
  const bool narrow = type->layout == Layout::offsets32;
  if (narrow && total_bytes > INT32_MAX) {
    fail(ErrorKind::overflow, "limit-exceeded",
         "Column '{}' needs over 2 GiB of text. Make it a large_string.", name);
  }
  Chunk chunk{.length = values.size(), .fresh = true};
  const auto is_valid = [&](size_t i) { return values[i].data() != nullptr; };
  const bool has_nulls = std::ranges::any_of(values, [](std::string_view value) { return !value.data(); });
  chunk.adopt(has_nulls ? make_bitmap(values.size(), is_valid) : Buffer<uint64_t>());
  if (narrow) {
    adopt_text<int32_t>(chunk, values, total_bytes);
  } else {
    adopt_text<int64_t>(chunk, values, total_bytes);
  }
  return {std::move(name), std::move(type), {std::move(chunk)}};
}

}  // namespace condjoin
