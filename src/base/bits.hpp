// Bitmaps in Arrow's order (the lowest bit first), unaligned loads, and 128-bit integers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace condjoin {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

inline bool bit_at(const void* bits, size_t i) {
  return (static_cast<const uint8_t*>(bits)[i / 8] >> (i % 8)) & 1;
}

// The lowest `count` bits, for `count` up to 64.
inline uint64_t low_bits(size_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// Element `i` of an array that need not be aligned: Arrow only recommends alignment.
template <class T>
T load_at(const void* values, size_t i) {
  T value;
  std::memcpy(&value, static_cast<const char*>(values) + i * sizeof(T), sizeof(T));
  return value;
}

// Bits [first, first + count) of a bitmap, for `count` from 1 to 64. Reads no byte beyond them.
inline uint64_t load_bits(const void* bits, size_t first, size_t count) {
  const uint8_t* bytes = static_cast<const uint8_t*>(bits) + first / 8;
  const size_t shift = first % 8, size = (shift + count + 7) / 8;
  uint64_t word = 0;
  if (size >= 8) {
    word = load_at<uint64_t>(bytes, 0) >> shift;
    if (size > 8) word |= uint64_t{bytes[8]} << (64 - shift);
  } else {
    for (size_t i = size; i-- > 0;) word = word << 8 | bytes[i];
    word >>= shift;
  }
  return word & low_bits(count);
}

// The i-th of a fixed sequence of positions below `size` that follows no pattern in the data: for samples
// that are the same on every run. It scrambles i with two multiplications, and scales the result to `size`.
inline size_t scattered(size_t i, size_t size) {
  uint64_t mixed = (i + 1) * 0x9E37'79B9'7F4A'7C15;
  mixed = (mixed ^ (mixed >> 31)) * 0xBF58'476D'1CE4'E5B9;
  return static_cast<size_t>((UInt128{mixed} * size) >> 64);
}

// Clears the lowest run of neighbouring set bits: 0110'1100 becomes 0110'0000. Adding the lowest set bit
// carries through that run, and leaves the higher runs as they are.
inline uint64_t without_lowest_run(uint64_t bits) {
  const uint64_t lowest_bit = bits & -bits;
  return bits & (bits + lowest_bit);
}

// Calls visit(position) for each set bit, lowest first. `bits & (bits - 1)` clears the lowest.
template <class Visit>
void for_each_bit(uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<uint32_t>(std::countr_zero(bits)));
}

}  // namespace condjoin
