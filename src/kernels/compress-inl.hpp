// Compression of 16 lanes, for use inside other vector loops. Included once for each Highway target.
#if defined(CONDJOIN_KERNELS_COMPRESS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_KERNELS_COMPRESS_INL
#undef CONDJOIN_KERNELS_COMPRESS_INL
#else
#define CONDJOIN_KERNELS_COMPRESS_INL
#endif

#include <hwy/highway.h>

#include <bit>

#include "base/mask_bits-inl.hpp"
#include "kernels/compress.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Appends values[i] + shift for each of the 16 low bits that is set. Writes up to 16 values.
HWY_INLINE uint32_t* Compress16(const uint32_t* values, uint32_t shift, uint32_t bits, uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::FixedTag<uint32_t, 16> tag;
  const uint8_t bytes[8] = {static_cast<uint8_t>(bits), static_cast<uint8_t>(bits >> 8)};
  hn::StoreU(hn::Compress(hn::Add(hn::LoadU(tag, values), hn::Set(tag, shift)), hn::LoadMaskBits(tag, bytes)),
             tag, out);
  return out + std::popcount(bits & 0xFFFF);
#else
  // Where there is no instruction for it, Highway 1.0 rebuilds its table on every call.
  const hn::CappedTag<uint32_t, 8> tag;
  for (size_t i = 0; i < 16; i += hn::Lanes(tag)) {
    const uint32_t part = bits >> i & ((1 << hn::Lanes(tag)) - 1);
    const auto lanes = hn::Add(hn::LoadU(tag, values + i), hn::Set(tag, shift));
    hn::StoreU(hn::TableLookupLanes(lanes, hn::SetTableIndices(tag, kSetBits[part].data())), tag, out);
    out += std::popcount(part);
  }
  return out;
#endif
}

// Lists each i below `count` whose number is over `limit`, and returns how many there are. `out` needs room
// for 16 more than `count`.
HWY_INLINE size_t ListOver(const uint32_t* numbers, size_t count, uint32_t limit, uint32_t* out) {
  const hn::CappedTag<uint32_t, 16> tag;
  uint32_t* next = out;
  size_t at = 0;
  for (; at + 16 <= count; at += 16) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 16; i += hn::Lanes(tag))
      bits |= MaskBits(tag, hn::Gt(hn::LoadU(tag, numbers + at + i), hn::Set(tag, limit))) << i;
    next = Compress16(kLaneNumbers.data(), at, bits, next);
  }
  for (; at < count; ++at) {
    *next = at;
    next += numbers[at] > limit;
  }
  return next - out;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
