#include "kernels/compress.hpp"

#include <algorithm>

#include "base/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/compress.cpp"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

using EightLanes = hn::CappedTag<uint32_t, 8>;
constexpr size_t kVectorBytes = 32;

// Each step loads 32 bytes, and moves the kept values to the front with a shuffle that their bits pick from a
// table. A table, because CompressStore of Highway 1.0.3 is slow under GCC.
template <size_t kWidth>
void CompressWidth(const char* values, std::span<const uint64_t> words, size_t count, char* out) {
  constexpr size_t kStep = kVectorBytes / kWidth;       // values in a vector
  constexpr size_t kLanes = kWidth / sizeof(uint32_t);  // lanes in a value
  static constexpr auto kKeptLanes = [] {
    std::array<std::array<uint32_t, 8>, 1 << kStep> table{};
    for (size_t bits = 0; bits < table.size(); ++bits) {
      for (size_t lane = 0; lane < 8; ++lane)
        table[bits][lane] = kSetBits[bits][lane / kLanes] * kLanes + lane % kLanes;
    }
    return table;
  }();
  const EightLanes tag;
  const char* end = out + count * kWidth;
  for (const uint64_t word : words) {
    // Near the end, a whole vector's store would reach another thread's part of the output.
    if (static_cast<size_t>(end - out) < std::popcount(word) * kWidth + kVectorBytes) {
      for_each_bit(word, [&](uint32_t bit) {
        std::memcpy(out, values + bit * kWidth, kWidth);
        out += kWidth;
      });
    } else {
#pragma GCC unroll 16
      for (size_t i = 0; i < 64; i += kStep) {
        const size_t bits = word >> i & low_bits(kStep);
        const auto lanes = hn::LoadU(tag, reinterpret_cast<const uint32_t*>(values + i * kWidth));
        const auto order = hn::IndicesFromVec(tag, hn::LoadU(tag, kKeptLanes[bits].data()));
        hn::StoreU(hn::TableLookupLanes(lanes, order), tag, reinterpret_cast<uint32_t*>(out));
        out += std::popcount(bits) * kWidth;
      }
    }
    values += 64 * kWidth;
  }
}

void ListSetBits(std::span<const uint64_t> words, uint32_t first, uint32_t* out) {
  for (const uint64_t word : words) {
    for (size_t bit = 0; bit < 64; bit += 16, first += 16)
      out = Compress16(kLaneNumbers.data(), first, word >> bit, out);
  }
}

bool CompressValues(const char* values, size_t width, std::span<const uint64_t> words, size_t count,
                    char* out) {
  if (count == 64 * words.size()) {
    std::copy_n(values, count * width, out);
    return true;
  }
  // Each step moves a vector, and has to keep a value or so to pay.
  const bool pays = count * kVectorBytes >= 64 * words.size() * width;
  if (hn::Lanes(EightLanes()) < 8 || !pays) return false;
  switch (width) {
    case 4:
      CompressWidth<4>(values, words, count, out);
      return true;
    case 8:
      CompressWidth<8>(values, words, count, out);
      return true;
    case 16:
      CompressWidth<16>(values, words, count, out);
      return true;
    default:
      return false;
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(CompressValues);
HWY_EXPORT(ListSetBits);

void list_set_bits(std::span<const uint64_t> words, uint32_t first, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(ListSetBits)(words, first, out);
}

bool compress(const char* values, size_t width, std::span<const uint64_t> words, size_t count, char* out) {
  return HWY_DYNAMIC_DISPATCH(CompressValues)(values, width, words, count, out);
}

}  // namespace condjoin
#endif
