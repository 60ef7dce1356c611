#include "kernels/present_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/present_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

size_t CountPresent(const Row* rows, size_t count) {
  uint32_t present = 0;
  for (size_t i = 0; i < count; ++i) present += rows[i] != kNoRow;
  return present;
}

Row LeastRow(const Row* rows, size_t count) {
  Row least = kNoRow;
  for (size_t i = 0; i < count; ++i) least = HWY_MIN(least, rows[i]);
  return least;
}

Row RebaseRows(const Row* HWY_RESTRICT rows, size_t count, Row first, Row* HWY_RESTRICT out) {
  Row end = 0;
  for (size_t i = 0; i < count; ++i) {
    const Row row = rows[i] - (first & -Row{rows[i] != kNoRow}), next = row + 1;  // padding wraps to 0
    out[i] = row;
    end = HWY_MAX(end, next);
  }
  return end;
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

size_t FindPadding(const Row* HWY_RESTRICT rows, size_t count, Row* HWY_RESTRICT positions, Row* padded) {
  for (size_t i = 0; i < count; ++i) positions[i] = rows[i] == kNoRow ? 0 : rows[i];
  return ListOver(rows, count, kNoRow - 1, padded);
}

size_t ListPairs(const Row* picks, size_t count, Row first, bool padded, Row* left, Row* right) {
  size_t size = 0, at = 0;
  for (; at + 16 <= count; at += 16) {
    const uint32_t kept = padded ? UINT32_MAX : PresentBits(picks + at, 16);
    Compress16(picks + at, 0, kept, right + size);
    size = Compress16(kLaneNumbers.data(), first + at, kept, left + size) - left;
  }
  for (; at < count; ++at) {
    left[size] = first + at;
    right[size] = picks[at];
    size += padded | (picks[at] != kNoRow);
  }
  return size;
}

// Each bit's byte is fetched, and a clear bit then turns its row into padding.
uint64_t BitsAt(const uint8_t* bytes, uint32_t first, const Row* HWY_RESTRICT rows, size_t count) {
  uint32_t places[64], lanes[64];
  for (size_t i = 0; i < count; ++i) places[i] = (rows[i] == kNoRow ? 0 : rows[i]) + first;
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) lanes[i] = bytes[places[i] / 8];
  for (size_t i = 0; i < count; ++i) lanes[i] = rows[i] | (((lanes[i] >> (places[i] % 8)) & 1) - 1);
  return PresentBits(lanes, count);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(CountPresent);
HWY_EXPORT(LeastRow);
HWY_EXPORT(RebaseRows);
HWY_EXPORT(PresentBits);
HWY_EXPORT(FindPadding);
HWY_EXPORT(ListPairs);
HWY_EXPORT(BitsAt);

size_t count_present(std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(CountPresent)(rows.data(), rows.size());
}

Row least_row(std::span<const Row> rows) { return HWY_DYNAMIC_DISPATCH(LeastRow)(rows.data(), rows.size()); }

Row rebase_rows(std::span<const Row> rows, Row first, Row* out) {
  return HWY_DYNAMIC_DISPATCH(RebaseRows)(rows.data(), rows.size(), first, out);
}

uint64_t present_bits(std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(PresentBits)(rows.data(), rows.size());
}

size_t find_padding(std::span<const Row> rows, Row* positions, Row* padded) {
  return HWY_DYNAMIC_DISPATCH(FindPadding)(rows.data(), rows.size(), positions, padded);
}

size_t list_pairs(std::span<const Row> picks, Row first, bool padded, Row* left, Row* right) {
  return HWY_DYNAMIC_DISPATCH(ListPairs)(picks.data(), picks.size(), first, padded, left, right);
}

uint64_t bits_at(const void* bitmap, size_t first, std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(BitsAt)(static_cast<const uint8_t*>(bitmap) + first / 8, first % 8, rows.data(),
                                      rows.size());
}

}  // namespace condjoin
#endif
