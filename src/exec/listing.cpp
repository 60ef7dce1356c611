#include "exec/listing.hpp"

#include "kernels/sort_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/listing.cpp"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

void ListPositions(std::span<const Piece> pieces, const Row* rows, Row* out) {
  const hn::CappedTag<uint32_t, 16> tag;
  for (size_t p = 0; p < pieces.size(); ++p) {
    const Piece& soon = pieces[std::min(p + 16, pieces.size() - 1)];
    __builtin_prefetch(rows + soon.begin);
    __builtin_prefetch(rows + soon.end() - 1);
    const Piece piece = pieces[p];
    const Row* from = rows + piece.begin;
    if (piece.is_run()) {
      for (size_t i = 0; i < piece.content; i += hn::Lanes(tag))
        hn::StoreU(hn::LoadU(tag, from + i), tag, out + i);
      out += piece.content;
      continue;
    }
    const int skipped = std::countr_zero(piece.content);
    from += skipped;
    for (uint64_t bits = piece.content >> skipped; bits != 0; bits >>= 16, from += 16)
      out = Compress16(from, 0, bits, out);
  }
}

// The same where each row is its position.
void ListUnmoved(std::span<const Piece> pieces, Row* out) {
  const hn::CappedTag<uint32_t, 16> tag;
  constexpr uint32_t kOffsets[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  for (const Piece piece : pieces) {
    if (piece.is_run()) {
      for (size_t i = 0; i < piece.content; i += hn::Lanes(tag))
        hn::StoreU(hn::Add(hn::LoadU(tag, kOffsets), hn::Set(tag, piece.begin + i)), tag, out + i);
      out += piece.content;
      continue;
    }
    const int skipped = std::countr_zero(piece.content);
    uint32_t first = piece.begin + skipped;
    for (uint64_t bits = piece.content >> skipped; bits != 0; bits >>= 16, first += 16)
      out = Compress16(kOffsets, first, bits, out);
  }
}

template <size_t kAtOnce>
void RepeatBy(std::span<const uint32_t> counts, size_t first_row, uint32_t least, Row* out) {
  const hn::CappedTag<uint32_t, kAtOnce> tag;
  for (size_t i = 0; i < counts.size(); ++i) {
    const size_t count = std::max(counts[i], least);
    const auto row = hn::Set(tag, first_row + i);
    hn::StoreU(row, tag, out);
    for (size_t done = hn::Lanes(tag); done < count; done += hn::Lanes(tag)) hn::StoreU(row, tag, out + done);
    out += count;
  }
}

// A wider store is slower, but a second one is a mispredicted branch.
void RepeatRows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out) {
  (total <= counts.size()       ? RepeatBy<4>
   : total <= 4 * counts.size() ? RepeatBy<8>
                                : RepeatBy<16>)(counts, first_row, least, out);
}

uint32_t Longest(std::span<const uint32_t> counts) {
  uint32_t longest = 0;
  for (const uint32_t count : counts) longest = std::max(longest, count);
  return longest;
}

// A value moves right by its owner's smaller values after it, and left by the larger ones before it. That is
// counted for a whole vector at once, whatever the owners, so short lists cost no branch each. Long ones are
// sorted already.
void SortShortLists(const int32_t* owners, const int32_t* values, const uint32_t* counts, size_t total,
                    Row* out) {
  const hn::CappedTag<int32_t, 16> tag;
  const size_t lanes = hn::Lanes(tag);
  for (size_t at = 0; at < total; at += lanes) {
    const auto owner = hn::LoadU(tag, owners + at), value = hn::LoadU(tag, values + at);
    if (owners[at] == owners[at + lanes - 1] && counts[owners[at]] > kShortList) {
      hn::StoreU(value, tag, reinterpret_cast<int32_t*>(out + at));
      continue;
    }
    auto place = hn::Iota(tag, kListMargin);
    for (size_t step = 1; step < kShortList; ++step) {
      const auto after = hn::Eq(hn::LoadU(tag, owners + at + step), owner),
                 before = hn::Eq(hn::LoadU(tag, owners + at - step), owner);
      place = hn::Sub(
          place, hn::VecFromMask(tag, hn::And(after, hn::Lt(hn::LoadU(tag, values + at + step), value))));
      place = hn::Add(
          place, hn::VecFromMask(tag, hn::And(before, hn::Gt(hn::LoadU(tag, values + at - step), value))));
      if (step % 4 == 0 && hn::AllFalse(tag, hn::Or(after, before))) break;
    }
    HWY_ALIGN int32_t places[16];
    hn::Store(place, tag, places);
    for (size_t i = 0; i < lanes; ++i) out[at + places[i] - kListMargin] = values[at + i];
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(ListPositions);
HWY_EXPORT(ListUnmoved);
HWY_EXPORT(RepeatRows);
HWY_EXPORT(Longest);
HWY_EXPORT(SortShortLists);

void list_positions(std::span<const Piece> pieces, const RowOrder& order, Row* out) {
  if (order.unmoved) return HWY_DYNAMIC_DISPATCH(ListUnmoved)(pieces, out);
  HWY_DYNAMIC_DISPATCH(ListPositions)(pieces, order.rows.data(), out);
}

void repeat_rows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out) {
  HWY_DYNAMIC_DISPATCH(RepeatRows)(counts, first_row, least, total, out);
}

void RowLister::list(std::span<const Piece> pieces, std::span<const uint32_t> counts, size_t total,
                     const RowOrder& order, Row* out) {
  const uint32_t longest = order.ascending ? 0 : HWY_DYNAMIC_DISPATCH(Longest)(counts);
  if (order.unmoved && total == pieces.size()) {
    for (const Piece& piece : pieces) *out++ = piece.begin + std::countr_zero(piece.content);
    return;
  }
  if (longest <= 1) return list_positions(pieces, order, out);
  if (total == longest) {
    list_positions(pieces, order, out);
    return sort_numbers({out, total});
  }
  owners_.grow(total + 2 * kListMargin);
  unsorted_.grow(total + 2 * kListMargin);
  Row *owners = &owners_[kListMargin], *values = &unsorted_[kListMargin];
  list_positions(pieces, order, values);
  repeat_rows(counts, 0, 0, total, owners);
  // The margins belong to owners of one value each.
  for (size_t i = 0; i < kListMargin; ++i) {
    owners_[i] = owners[total + i] = ~Row{0} - i;
    unsorted_[i] = values[total + i] = 0;
  }
  for (size_t i = 0, at = 0; longest > kShortList && i < counts.size(); at += counts[i++]) {
    if (counts[i] > kShortList) sort_numbers({values + at, counts[i]});
  }
  HWY_DYNAMIC_DISPATCH(SortShortLists)
  (reinterpret_cast<int32_t*>(owners), reinterpret_cast<int32_t*>(values), counts.data(), total, out);
}

}  // namespace condjoin
#endif
