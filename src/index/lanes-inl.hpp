// The one test that all kernels make, whether keys lie outside a range, on up to 16 keys at a time. Included
// once for each Highway target, which is what the toggling guard is for.
#if defined(CONDJOIN_INDEX_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_INDEX_LANES_INL
#undef CONDJOIN_INDEX_LANES_INL
#else
#define CONDJOIN_INDEX_LANES_INL
#endif

#include <hwy/highway.h>

#include "base/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Bit i is test(tag, i) for each i below kCount; `test` answers for a whole vector from i on.
template <class Key, size_t kCount, class Test>
HWY_INLINE uint64_t BitsOf(const Test& test) {
  const hn::CappedTag<Key, 16> tag;
  uint64_t bits = 0;
  HWY_UNROLL(16)
  for (size_t i = 0; i < kCount; i += hn::Lanes(tag)) bits |= MaskBits(tag, test(tag, i)) << i;
  return bits;
}

template <class Key>
struct OutsideTest {
  const Key* keys;
  Key low, width;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, size_t i) const {
    return hn::Gt(hn::Sub(hn::LoadU(tag, keys + i), hn::Set(tag, low)), hn::Set(tag, width));
  }
};

// Bit i is set if keys[i] - low > width, which wraps.
template <size_t kCount, class Key>
HWY_INLINE uint64_t Outside(const Key* keys, uint64_t low, uint64_t width) {
  return BitsOf<Key, kCount>(OutsideTest<Key>{keys, static_cast<Key>(low), static_cast<Key>(width)});
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
