#include "column/read.hpp"

#include <array>

namespace condjoin {
namespace {

// For each byte of a validity bitmap, eight bytes that are 1 where the bit is 0.
constexpr auto kNullFlags = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < 256; ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) table[byte][bit] = ~byte >> bit & 1;
  }
  return table;
}();

std::string_view text_at(const Type& type, const Chunk& chunk, size_t i) {
  if (!chunk.is_valid(i)) return {};
  if (!type.labels) return bytes_at(type, chunk, i);
  const size_t label =
      visit_integer_storage(type, [&]<class Index>(Index) { return size_t(chunk.value<Index>(i)); });
  return text_at(*type.labels, *chunk.labels, label);
}

}  // namespace

void read_text(const Column& column, size_t begin, size_t count, std::string_view* out) {
  const Type& type = column.type();
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    if (type.labels || chunk.validity()) {
      for (size_t i = 0; i < length; ++i) out[done + i] = text_at(type, chunk, first + i);
    } else {
      for (size_t i = 0; i < length; ++i) out[done + i] = bytes_at(type, chunk, first + i);
    }
  });
}

void read_floats(const Column& column, size_t begin, size_t count, double* out) {
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    visit_float_storage(column.type(), [&]<class Stored>(Stored) {
      const void* values = chunk.buffers[1];
      const size_t from = chunk.offset + first;
      for (size_t i = 0; i < length; ++i)
        out[done + i] = static_cast<double>(load_at<Stored>(values, from + i));
    });
    if (!chunk.validity()) return;
    for (size_t i = 0; i < length; ++i) {
      const uint64_t nan_if_null = uint64_t{chunk.is_valid(first + i)} - 1;
      out[done + i] = std::bit_cast<double>(std::bit_cast<uint64_t>(out[done + i]) | nan_if_null);
    }
  });
}

void read_nulls(const Column& column, size_t begin, size_t count, uint8_t* out) {
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    if (!chunk.validity()) {
      std::fill_n(out + done, length, column.type().kind == Kind::null);
      return;
    }
    const size_t from = chunk.offset + first;
    size_t i = 0;
    for (; i < length && (from + i) % 8 != 0; ++i) out[done + i] = !chunk.is_valid(first + i);
    for (; i + 8 <= length; i += 8) {
      std::memcpy(out + done + i, kNullFlags[load_at<uint8_t>(chunk.validity(), (from + i) / 8)].data(), 8);
    }
    for (; i < length; ++i) out[done + i] = !chunk.is_valid(first + i);
  });
}

}  // namespace condjoin
