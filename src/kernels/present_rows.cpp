#include "kernels/present_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/present_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

size_t CountPresent(const Row* rows, size_t count) {
  uint32_t present = 0;
  for (size_t i = 0; i < count; ++i) present += rows[i] != kNoRow;
  return present;
}

uint64_t PresentBits(const Row* rows, size_t count) {
  const hn::CappedTag<Row, 16> tag;
  uint64_t bits = 0;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag))
    bits |= MaskBits(tag, hn::Ne(hn::LoadU(tag, rows + i), hn::Set(tag, kNoRow))) << i;
  for (; i < count; ++i) bits |= uint64_t{rows[i] != kNoRow} << i;
  return bits;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(CountPresent);
HWY_EXPORT(PresentBits);

size_t count_present(std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(CountPresent)(rows.data(), rows.size());
}

uint64_t present_bits(std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(PresentBits)(rows.data(), rows.size());
}

}  // namespace condjoin
#endif
