// Text values as hash keys, the same for every layout.
#pragma once

#include <array>

#include "arrow/read.hpp"
#include "kernels/slot_table.hpp"

namespace condjoin {

// A value up to this long is its own key: its bytes, zeros, and its length in the last byte.
inline constexpr size_t kShortText = 11;

inline constexpr int kSizeShift = 24;  // within SlotKey::high

SlotKey text_key(std::string_view value);

namespace detail {

// For each length, the bits of a key that a text of that length fills.
inline constexpr auto kShortTextMasks = [] {
  std::array<SlotKey, kShortText + 1> masks{};
  for (size_t size = 1; size <= kShortText; ++size) {
    const UInt128 bits = (UInt128{1} << 8 * size) - 1;
    masks[size] = {static_cast<uint64_t>(bits), static_cast<uint32_t>(bits >> 64)};
  }
  return masks;
}();

// Reads 12 bytes, whatever `size` is.
inline SlotKey short_key(const char* bytes, uint32_t size) {
  const SlotKey& mask = kShortTextMasks[size];
  return {load_at<uint64_t>(bytes, 0) & mask.low,
          (load_at<uint32_t>(bytes, 2) & mask.high) | size << kSizeShift};
}

// Identifiers up to this long are common enough to be digested without a call.
inline constexpr size_t kMediumText = 64;

// A medium text is covered by two to eight words, which may overlap. Each pair is mixed by a folded product,
// as in wyhash.
inline SlotKey any_key(const char* bytes, size_t size) {
  if (size <= kShortText || size > kMediumText) return text_key({bytes, size});
  const auto word = [&](size_t at) { return load_at<uint64_t>(bytes + at, 0); };
  uint64_t digest = folded_product(word(0) ^ 0xA0761D6478BD642F, word(size - 8) ^ 0xE7037ED1A0B428DB);
  if (size > 16) digest += folded_product(word(8) ^ 0x8EBC6AF09C88C6E3, word(size - 16) ^ 0x589965CC75374CC3);
  if (size > 32) {
    digest += folded_product(word(16) ^ 0x1D8E4E27C47D124F, word(size - 24) ^ 0x2D358DCCAA6C78A5);
    digest += folded_product(word(24) ^ 0x8BB84B93962EACC9, word(size - 32) ^ 0x4B33A62ED433D4A3);
  }
  return {digest, static_cast<uint32_t>(SlotKey::kDigestTag | size)};
}

template <class Offset, class Position, class Visit>
void for_each_offset_key(const Chunk& chunk, size_t count, Position position, Visit visit) {
  const char* offsets = static_cast<const char*>(chunk.buffers[1]) + chunk.offset * sizeof(Offset);
  const char* bytes = static_cast<const char*>(chunk.buffers[2]);
  // short_key reads past a value's end, which must stay inside the buffer.
  const int64_t last_wide_read = int64_t{chunk.value<Offset>(chunk.length)} - int64_t{kShortText + 1};
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const int64_t begin = load_at<Offset>(offsets, position(i));
    const size_t size = load_at<Offset>(offsets, position(i) + 1) - begin;
    if (size <= kShortText && begin <= last_wide_read) [[likely]] {
      visit(i, short_key(bytes + begin, size));
    } else {
      constexpr size_t kBytesAhead = 4096;
      __builtin_prefetch(bytes + begin + kBytesAhead, 0, 2);
      visit(i, any_key(bytes + begin, size));
    }
  }
}

}  // namespace detail

// Calls visit(i, the key at position(i)) for each i below `count`. The chunk is not a dictionary's indices.
// The key of a null is arbitrary.
template <class Position, class Visit>
void for_each_text_key_at(const Type& type, const Chunk& chunk, size_t count, Position position,
                          Visit visit) {
  if (type.layout == Layout::offsets32)
    return detail::for_each_offset_key<int32_t>(chunk, count, position, visit);
  if (type.layout == Layout::offsets64)
    return detail::for_each_offset_key<int64_t>(chunk, count, position, visit);
  if (type.layout != Layout::view) {
    for (size_t i = 0; i < count; ++i)
      visit(i, detail::any_key(bytes_at(type, chunk, position(i)).data(), type.width));
    return;
  }
  const size_t offset = chunk.offset;
  const char* views = static_cast<const char*>(chunk.buffers[1]) + offset * sizeof(StringView);
  const void* validity = chunk.validity();
  const void* const* data = &chunk.buffers[2];
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const char* view = views + position(i) * sizeof(StringView);
    // Arrow pads an inline value with zeros.
    if (const auto size = load_at<uint32_t>(view, 0); size <= kShortText) [[likely]] {
      visit(i, SlotKey{load_at<uint64_t>(view + 4, 0), load_at<uint32_t>(view, 3) | size << kSizeShift});
    } else if (validity && !bit_at(validity, offset + position(i))) {
      visit(i, SlotKey{});
    } else {
      const auto place = load_at<StringView>(view, 0);
      const bool is_inline = size <= StringView::kInlineBytes;
      visit(i, detail::any_key(
                   is_inline ? view + 4 : static_cast<const char*>(data[place.buffer]) + place.offset, size));
    }
  }
}

// The same for `count` consecutive positions.
template <class Visit>
void for_each_text_key(const Type& type, const Chunk& chunk, size_t first, size_t count, Visit visit) {
  for_each_text_key_at(
      type, chunk, count, [first](size_t i) { return first + i; }, visit);
}

}  // namespace condjoin
