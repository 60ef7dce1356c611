// Tells where a column's values lie, so that they can be read there and not copied.
#pragma once

#include <optional>
#include <type_traits>

#include "arrow/column.hpp"

namespace condjoin {

// The values of the rows [begin, begin + count), if they are one aligned array of 64-bit words, and the
// column has no nulls. Otherwise null. Chunks that are neighbouring slices of one array count as that array.
const void* words_in_place(const Column& column, size_t begin, size_t count);

// The same if the words are doubles, or signed integers, decimals or times, as T says.
template <class T>
const T* array_in_place(const Column& column, size_t begin, size_t count) {
  static_assert(std::is_same_v<T, double> || std::is_same_v<T, int64_t>);
  const Kind kind = column.type().kind;
  if (kind == Kind::unsigned_integer || (kind == Kind::floating) != std::is_same_v<T, double>) return nullptr;
  return static_cast<const T*>(words_in_place(column, begin, count));
}

template <class T>
const T* array_in_place(const std::optional<Column>& column, size_t begin, size_t count) {
  return column ? array_in_place<T>(*column, begin, count) : nullptr;
}

// Whether two columns are known to have equal values, since they share their memory, or are equal arrays of
// words.
bool have_same_values(const Column& a, const Column& b);

// Whether two arrays of one type, or two columns, are the same values in the same place.
bool has_same_memory(const Chunk& a, const Chunk& b);
bool has_same_memory(const Column& a, const Column& b);

}  // namespace condjoin
