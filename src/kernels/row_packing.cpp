#include "kernels/row_packing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/row_packing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

template <class Key>
void AddKeys(const RowPacking by, size_t begin, size_t count, uint64_t* HWY_RESTRICT numbers) {
  const Key* HWY_RESTRICT keys = static_cast<const Key*>(by.keys.data) + begin;
  for (size_t i = 0; i < count; ++i) numbers[i] |= ((keys[i] ^ by.flip) >> by.lost_bits) << by.row_bits;
}

// One simple loop for each field, so that the compiler vectorises them all.
void PackRows(const RowPacking by, size_t begin, size_t count, uint64_t* HWY_RESTRICT numbers,
              uint32_t* HWY_RESTRICT buckets) {
  for (size_t i = 0; i < count; ++i) numbers[i] = begin + i;
  if (by.kept_bits > 0 && by.keys.wide) AddKeys<uint64_t>(by, begin, count, numbers);
  if (by.kept_bits > 0 && !by.keys.wide) AddKeys<uint32_t>(by, begin, count, numbers);
  if (const uint32_t* HWY_RESTRICT groups = by.groups) {
    for (size_t i = 0; i < count; ++i) {
      const uint64_t group = groups[begin + i];
      const uint64_t left_out = -uint64_t{group == kNoGroup};  // kLeftOut or 0
      // Two shifts, because their sum may be 64.
      numbers[i] |= ((group << by.kept_bits) << by.row_bits) | left_out;
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const uint64_t bucket = (numbers[i] > by.least ? numbers[i] - by.least : 0) >> by.shift;
    buckets[i] = (bucket < by.last_bucket ? bucket : by.last_bucket) + (numbers[i] == RowPacking::kLeftOut);
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(PackRows);

RowPacking::RowPacking(const SortKeys& by)
    : groups(by.groups), keys(by.keys), row_bits(std::bit_width(by.rows)) {
  const int key_bits = keys.data ? std::bit_width(by.largest_key) : 0;
  flip = by.descending ? low_bits(key_bits) : 0;
  const int group_bits = std::bit_width(by.group_count - 1);
  constexpr int kLongestShift = 63;
  kept_bits = std::min({key_bits, kLongestShift, 64 - row_bits - group_bits});
  lost_bits = key_bits - kept_bits;
}

void RowPacking::pack(size_t begin, size_t count, uint64_t* numbers, uint32_t* buckets) const {
  HWY_DYNAMIC_DISPATCH(PackRows)(*this, begin, count, numbers, buckets);
}

}  // namespace condjoin
#endif
