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

template <class Visit>
void for_each_bit(uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<uint32_t>(std::countr_zero(bits)));
}

}  // namespace condjoin
