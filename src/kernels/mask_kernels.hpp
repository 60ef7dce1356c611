// Vector loops that clear bits of a mask. Each reads 64 values, aligned or not, for each of `words`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "arrow/read.hpp"
#include "kernels/slot_table.hpp"

namespace condjoin {

// Keeps the positions whose flag is not 0.
void keep_flagged(const uint8_t* flags, size_t words, uint64_t* mask);

// Keeps the 64-bit values from `least` to least + span, which may wrap.
void keep_integers_within(const void* values, uint64_t least, uint64_t span, size_t words, uint64_t* mask);
// Both ends count. A NaN is never kept.
void keep_doubles_within(const void* values, double least, double most, size_t words, uint64_t* mask);

// Keeps the 64-bit values that are members. One comparison for each value and member.
void keep_among(const void* values, std::span<const uint64_t> members, size_t words, uint64_t* mask);

// Keeps a value if bit min(value - least, outside) is set.
void keep_in_bitmap(const void* values, const uint32_t* bits, uint64_t least, uint32_t outside, size_t words,
                    uint64_t* mask);

// Keeps a value if bit filter_bit(value, shift) is set.
void keep_in_filter(const void* values, const uint32_t* bits, int shift, size_t words, uint64_t* mask);
// Fibonacci hashing: the top bits of the product with 2^64 over the golden ratio.
inline uint64_t filter_bit(uint64_t value, int shift) { return value * 0x9E3779B97F4A7C15 >> shift; }

// The halves of a text's key as one value for filter_bit.
inline uint64_t fold_key(uint64_t low, uint64_t high) { return low + high * 0xC2B2AE35; }

// The address of the view at position `first` of a chunk.
inline const char* views_from(const Chunk& chunk, size_t first) {
  return static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + first) * sizeof(StringView);
}

// These read `count` texts from position `first` of a chunk with views or offsets. They return false,
// with `out` of no meaning, unless each text is its own key. One gives the keys, one fold_key of each, and
// one flags `wanted`.
bool read_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey* out);
bool fold_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, uint64_t* out);
bool flag_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey wanted,
                      uint8_t* out);

// Flags the 16-byte views whose first half is `head` and, if `whole`, whose second is `tail`.
void flag_views(const void* views, size_t count, uint64_t head, uint64_t tail, bool whole, uint8_t* flags);

// The first position of `literal` in `text`, or npos.
size_t find_literal(std::string_view text, std::string_view literal);

// `count` integers of `width` bytes as 64-bit ones.
void widen(const void* values, size_t width, bool is_signed, size_t count, uint64_t* out);

}  // namespace condjoin
