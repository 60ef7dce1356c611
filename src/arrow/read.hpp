// Reading values out of Arrow's layouts.
#pragma once

#include <cmath>
#include <string_view>

#include "arrow/column.hpp"

namespace condjoin {

// Arrow's 16-byte string view: up to 12 bytes inline, or a prefix and a place in a data buffer.
struct StringView {
  static constexpr uint32_t kInlineBytes = 12;
  uint32_t size;
  uint32_t prefix;
  uint32_t buffer;
  uint32_t offset;
};

// An IEEE 754 float of 16 bits: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  uint16_t bits;

  explicit operator double() const {
    constexpr int kFractionBits = 10, kExponentBias = 15, kTopExponent = 31, kLeadingOne = 1 << kFractionBits;
    const int exponent = (bits >> kFractionBits) & kTopExponent;
    const int fraction = bits & (kLeadingOne - 1);
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == kTopExponent) return fraction ? NAN : sign * INFINITY;
    if (exponent == 0) return sign * std::ldexp(fraction, 1 - kExponentBias - kFractionBits);
    return sign * std::ldexp(kLeadingOne + fraction, exponent - kExponentBias - kFractionBits);
  }
};

// Calls visit(T{}) with the C++ type that stores an integer, decimal or temporal type of up to 64 bits,
// or a dictionary's indices.
template <class Visit>
decltype(auto) visit_integer_storage(const Type& type, const Visit& visit) {
  const bool is_unsigned = type.kind == Kind::unsigned_integer;
  switch (type.width) {
    case 1:
      return is_unsigned ? visit(uint8_t{}) : visit(int8_t{});
    case 2:
      return is_unsigned ? visit(uint16_t{}) : visit(int16_t{});
    case 4:
      return is_unsigned ? visit(uint32_t{}) : visit(int32_t{});
    default:
      return is_unsigned ? visit(uint64_t{}) : visit(int64_t{});
  }
}

// The same for a float type.
template <class Visit>
decltype(auto) visit_float_storage(const Type& type, const Visit& visit) {
  if (type.width == sizeof(double)) return visit(double{});
  return type.width == sizeof(float) ? visit(float{}) : visit(Half{});
}

// The position among its labels of the valid value `i` of a dictionary's chunk.
inline size_t label_at(const Type& type, const Chunk& chunk, size_t i) {
  return visit_integer_storage(
      type, [&]<class Index>(Index) { return static_cast<size_t>(chunk.value<Index>(i)); });
}

// The bytes of the valid value `i` of a chunk with offsets, views or fixed-width values. Never null.
inline std::string_view bytes_at(const Type& type, const Chunk& chunk, size_t i) {
  const auto between = [&](size_t begin, size_t end) {
    return std::string_view(begin == end ? "" : static_cast<const char*>(chunk.buffers[2]) + begin,
                            end - begin);
  };
  if (type.layout == Layout::offsets32) return between(chunk.value<int32_t>(i), chunk.value<int32_t>(i + 1));
  if (type.layout == Layout::offsets64) return between(chunk.value<int64_t>(i), chunk.value<int64_t>(i + 1));
  if (type.width == 0) return "";
  const char* slot = static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + i) * type.width;
  if (type.layout == Layout::fixed) return {slot, type.width};
  const auto view = chunk.value<StringView>(i);
  if (view.size <= StringView::kInlineBytes) return {slot + sizeof(view.size), view.size};
  return {static_cast<const char*>(chunk.buffers[2 + view.buffer]) + view.offset, view.size};
}

// Rows [begin, begin + count) of a text column, dictionaries included. A null has no data pointer.
void read_text(const Column& column, size_t begin, size_t count, std::string_view* out);
// The same for all rows, and for one.
std::vector<std::string_view> text_cells(const Column& column);
std::string_view text_cell(const Column& column, size_t row);

// The same for a float column that is not a dictionary. A null is NaN.
void read_floats(const Column& column, size_t begin, size_t count, double* out);

// 1 for each null and 0 for the rest. A dictionary's null labels are not looked at.
void read_nulls(const Column& column, size_t begin, size_t count, uint8_t* out);

}  // namespace condjoin
