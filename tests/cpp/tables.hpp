// Small tables for tests, to and from plain vectors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arrow/column.hpp"
#include "condjoin/error.hpp"

namespace condjoin::fixtures {

using Integers = std::vector<std::optional<int64_t>>;

// A column of `format`, whose values are stored as T.
template <class T, class Value>
Column column_of(std::string name, const char* format, const std::vector<std::optional<Value>>& cells) {
  Buffer<T> values(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) values[i] = static_cast<T>(cells[i].value_or(0));
  const auto is_valid = [&](size_t i) { return cells[i].has_value(); };
  const bool has_nulls = std::ranges::any_of(cells, [](const auto& cell) { return !cell; });
  return make_column(std::move(name), make_type(format), std::move(values),
                     has_nulls ? make_bitmap(cells.size(), is_valid) : Buffer<uint64_t>());
}

template <class T = int64_t>
std::vector<std::optional<T>> cells_of(const Column& column) {
  std::vector<std::optional<T>> cells;
  for (const Chunk& chunk : column.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i)
      cells.push_back(chunk.is_valid(i) ? std::optional(chunk.value<T>(i)) : std::nullopt);
  }
  return cells;
}

// The code of the Error that `work` throws, or "" if it throws none.
template <class Work>
std::string code_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.code();
  }
  return "";
}

}  // namespace condjoin::fixtures
