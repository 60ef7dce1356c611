#pragma once

#include <bit>

#include "base/buffer.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {

inline void set_bit(uint32_t* bits, uint64_t bit) { bits[bit / 32] |= uint32_t{1} << bit % 32; }

// One bit for each member's hash. It stays in the cache where the members' table would not, and lets through
// at most 1 in 16 other values (more, past 268 million members).
struct BitFilter {
  explicit BitFilter(size_t members)
      : shift(64 - std::clamp<int>(std::bit_width(16 * members), members < 64 ? 13 : 17, 32)),
        bits(size_t{1} << (64 - shift - 5), 0) {}

  void add(std::span<const uint64_t> members) {
    const int by = shift;
    for (const uint64_t member : members) set_bit(bits.data(), filter_bit(member, by));
  }

  int shift;  // takes a 64-bit hash to its bit
  Buffer<uint32_t> bits;
};

}  // namespace condjoin
