// Stream compaction: packing the values whose bits are set in a mask next to each other, with vector
// shuffles.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace condjoin {

inline constexpr std::array<uint32_t, 16> kLaneNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// For each byte, the positions of its set bits.
inline constexpr auto kSetBits = [] {
  std::array<std::array<uint32_t, 8>, 256> table{};
  for (size_t byte = 0; byte < 256; ++byte) {
    for (size_t bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) table[byte][found++] = bit;
    }
  }
  return table;
}();

// Copies the `count` values of `width` bytes whose bits are set in `words`, and writes nothing after them.
// Returns false, having done nothing, where gathering them one by one is as quick.
bool compress(const char* values, size_t width, std::span<const uint64_t> words, size_t count, char* out);

// Writes first + i for each set bit i, and up to 16 values of no meaning. The cost does not depend on the
// bits.
void list_set_bits(std::span<const uint64_t> words, uint32_t first, uint32_t* out);

}  // namespace condjoin
