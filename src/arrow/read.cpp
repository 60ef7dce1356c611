#include "arrow/read.hpp"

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
  return text_at(*type.labels, *chunk.labels, label_at(type, chunk, i));
}

// bytes_at for a run of values, with the layout decided once.
template <class Offset>
void read_between(const Chunk& chunk, size_t first, size_t count, std::string_view* out) {
  const void* offsets = chunk.buffers[1];
  const char* bytes = chunk.buffers[2] ? static_cast<const char*>(chunk.buffers[2]) : "";
  for (size_t i = 0, from = chunk.offset + first; i < count; ++i) {
    const size_t begin = load_at<Offset>(offsets, from + i);
    out[i] = {bytes + begin, load_at<Offset>(offsets, from + i + 1) - begin};
  }
}

void read_views(const Chunk& chunk, size_t first, size_t count, std::string_view* out) {
  const char* slot = static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + first) * sizeof(StringView);
  const void* const* data = &chunk.buffers[2];
  for (size_t i = 0; i < count; ++i, slot += sizeof(StringView)) {
    const auto view = load_at<StringView>(slot, 0);
    const bool is_inline = view.size <= StringView::kInlineBytes;
    out[i] = {
        is_inline ? slot + sizeof(view.size) : static_cast<const char*>(data[view.buffer]) + view.offset,
        view.size};
  }
}

}  // namespace

void read_text(const Column& column, size_t begin, size_t count, std::string_view* out) {
  const Type& type = column.type();
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    std::string_view* to = out + done;
    if (type.labels || chunk.validity()) {
      for (size_t i = 0; i < length; ++i) to[i] = text_at(type, chunk, first + i);
    } else if (type.layout == Layout::view) {
      read_views(chunk, first, length, to);
    } else if (type.layout == Layout::fixed) {
      for (size_t i = 0; i < length; ++i) to[i] = bytes_at(type, chunk, first + i);
    } else if (type.layout == Layout::offsets32) {
      read_between<int32_t>(chunk, first, length, to);
    } else {
      read_between<int64_t>(chunk, first, length, to);
    }
  });
}

std::vector<std::string_view> text_cells(const Column& column) {
  std::vector<std::string_view> cells(column.size());
  read_text(column, 0, cells.size(), cells.data());
  return cells;
}

std::string_view text_cell(const Column& column, size_t row) {
  std::string_view cell;
  read_text(column, row, 1, &cell);
  return cell;
}

void read_floats(const Column& column, size_t begin, size_t count, double* out) {
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    visit_float_storage(column.type(), [&]<class Stored>(Stored) {
      const void* values = chunk.buffers[1];
      const size_t from = chunk.offset + first;
      if constexpr (std::is_same_v<Stored, double>) {
        std::memcpy(out + done, static_cast<const char*>(values) + from * sizeof(double),
                    length * sizeof(double));
      } else {
        for (size_t i = 0; i < length; ++i)
          out[done + i] = static_cast<double>(load_at<Stored>(values, from + i));
      }
    });
    if (!chunk.validity()) return;
    // A double whose bits are all set is a NaN, so nulls need no branch.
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
    // Bit by bit up to a whole byte of the bitmap, then a byte at a time, and then the rest.
    size_t i = 0;
    for (; i < length && (from + i) % 8 != 0; ++i) out[done + i] = !chunk.is_valid(first + i);
    for (; i + 8 <= length; i += 8) {
      std::memcpy(out + done + i, kNullFlags[load_at<uint8_t>(chunk.validity(), (from + i) / 8)].data(), 8);
    }
    for (; i < length; ++i) out[done + i] = !chunk.is_valid(first + i);
  });
}

}  // namespace condjoin
