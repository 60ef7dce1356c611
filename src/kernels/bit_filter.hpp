// A Bloom filter with one hash function, for ruling values out before a hash table is asked.
#pragma once

#include <algorithm>
#include <bit>

#include "base/buffer.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {

inline void set_bit(uint32_t* bits, uint64_t bit) { bits[bit / 32] |= uint32_t{1} << bit % 32; }

// One bit for each member's hash. It stays in the cache where the members' table would not, and lets through
// at most 1 in 16 other values (more, past 268 million members).
struct BitFilter {
  explicit BitFilter(size_t members)
      : shift(64 - hash_bits(members)), bits((size_t{1} << hash_bits(members)) / 32, 0) {}

  void add(std::span<const uint64_t> members) {
    const int by = shift;  // a copy, which the stores below cannot alias
    for (const uint64_t member : members) set_bit(bits.data(), filter_bit(member, by));
  }

  int shift;  // takes a 64-bit hash to its bit
  Buffer<uint32_t> bits;

 private:
  // A short list gets 1 KiB, and any other at least 16 KiB, which lets fewer through and still fits the L1
  // cache.
  static int hash_bits(size_t members) {
    constexpr size_t kBitsPerMember = 16, kShortList = 64;
    const int least = members < kShortList ? 13 : 17;
    return std::clamp<int>(std::bit_width(kBitsPerMember * members), least, 32);
  }
};

}  // namespace condjoin
