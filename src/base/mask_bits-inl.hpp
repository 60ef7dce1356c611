// A vector comparison's result as bits. Included once for each Highway target.
#if defined(CONDJOIN_BASE_MASK_BITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_BASE_MASK_BITS_INL
#undef CONDJOIN_BASE_MASK_BITS_INL
#else
#define CONDJOIN_BASE_MASK_BITS_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Bit i is lane i of `mask`, which has at most 64.
template <class Tag, class Mask>
HWY_INLINE uint64_t MaskBits(Tag tag, Mask mask) {
  uint8_t bytes[8] = {};
  hwy::HWY_NAMESPACE::StoreMaskBits(tag, mask, bytes);
  hwy::UnsignedFromSize<(hwy::HWY_NAMESPACE::MaxLanes(Tag()) + 7) / 8> bits;
  hwy::CopyBytes<sizeof(bits)>(bytes, &bits);
  // GCC 12 can spill an AVX-512 mask at its own width and reload it as 64 bits. This forces a real widening.
  asm("" : "+r"(bits));
  return bits;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
