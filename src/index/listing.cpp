#include "index/listing.hpp"

#include "kernels/sort_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/listing.cpp"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// How many pieces ahead of the one in hand the memory is asked for.
constexpr size_t kPiecesAhead = 32;
// A short list's neighbours are compared at this many distances between two tests of whether any are left.
constexpr size_t kStepsPerTest = 4;
static_assert(kListLanes == 16, "Compress16 takes the bits of one vector");

// A run is copied a vector at a time. A word is compressed kListLanes bits at a time, from its first set bit.
void ListPositions(std::span<const Piece> pieces, const Row* rows, Row* out) {
  const hn::CappedTag<uint32_t, kListLanes> tag;
  for (size_t p = 0; p < pieces.size(); ++p) {
    if (p + kPiecesAhead < pieces.size()) {
      const Piece& soon = pieces[p + kPiecesAhead];
      const Row* first = rows + soon.begin + (std::countr_zero(soon.content) & (soon.is_run() ? 0 : 63));
      __builtin_prefetch(first);
      __builtin_prefetch(first + kListLanes - 1);
    }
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
    uint64_t bits = piece.content >> skipped;
    out = Compress16(from, 0, bits, out);
    while (HWY_UNLIKELY((bits >>= kListLanes) != 0)) out = Compress16(from += kListLanes, 0, bits, out);
  }
}

// The same where each row is its position.
void ListUnmoved(std::span<const Piece> pieces, Row* out) {
  const hn::CappedTag<uint32_t, kListLanes> tag;

  for (const Piece piece : pieces) {
    if (piece.is_run()) {
      for (size_t i = 0; i < piece.content; i += hn::Lanes(tag))
        hn::StoreU(hn::Add(hn::LoadU(tag, kLaneNumbers.data()), hn::Set(tag, piece.begin + i)), tag, out + i);
      out += piece.content;
      continue;
    }
    const int skipped = std::countr_zero(piece.content);
    uint32_t first = piece.begin + skipped;
    for (uint64_t bits = piece.content >> skipped; bits != 0; bits >>= kListLanes, first += kListLanes)
      out = Compress16(kLaneNumbers.data(), first, bits, out);
  }
}

uint32_t Longest(std::span<const uint32_t> counts) {
  uint32_t longest = 0;
  for (const uint32_t count : counts) longest = std::max(longest, count);
  return longest;
}

// Each row stores at least kAtOnce, and the next row overwrites what was too much.
template <size_t kAtOnce, bool kMayHaveMore>
void RepeatBy(std::span<const uint32_t> counts, size_t first_row, uint32_t least, Row* out) {
  const hn::CappedTag<uint32_t, kAtOnce> tag;
  auto row = hn::Set(tag, first_row);
  const size_t rows = counts.size();
  HWY_UNROLL(4)
  for (size_t i = 0; i < rows; ++i) {
    const size_t count = std::max(counts[i], least);
    for (size_t done = 0; done < kAtOnce; done += hn::Lanes(tag)) hn::StoreU(row, tag, out + done);
    for (size_t done = kAtOnce; kMayHaveMore && done < count; done += hn::Lanes(tag))
      hn::StoreU(row, tag, out + done);
    row = hn::Add(row, hn::Set(tag, 1));
    out += count;
  }
}

// A wider store is slower, but a second one is a mispredicted branch.
void RepeatRows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out) {
  const uint32_t longest = Longest(counts);
  if (longest <= 4) return RepeatBy<4, false>(counts, first_row, least, out);
  if (longest <= 8) return RepeatBy<8, false>(counts, first_row, least, out);
  if (total <= 4 * counts.size()) return RepeatBy<8, true>(counts, first_row, least, out);
  RepeatBy<kListLanes, true>(counts, first_row, least, out);
}

// Where each value goes in an enumeration sort of many lists at once. values[i] is in the list of owners[i],
// and each list is contiguous and has no value twice. A value moves right by its list's smaller values after
// it, and left by the larger ones before it. That is counted for a whole vector at once, whatever the owners,
// so a short list costs no branch of its own: a vector takes as many steps as its longest list has values,
// and under kShortList. Longer lists must be sorted already, so that none of their values moves.
void PlaceInShortLists(const int32_t* owners, const int32_t* values, const uint32_t* counts, size_t total,
                       int32_t* places) {
  const hn::CappedTag<int32_t, kListLanes> tag;
  const size_t lanes = hn::Lanes(tag);
  for (size_t at = 0; at < total; at += lanes) {
    const auto owner = hn::LoadU(tag, owners + at), value = hn::LoadU(tag, values + at);
    if (owners[at] == owners[at + lanes - 1] && counts[owners[at]] > kShortList) {
      hn::StoreU(hn::Iota(tag, at), tag, places + at);
      continue;
    }
    auto place = hn::Iota(tag, at);
    for (size_t step = 1; step < kShortList; ++step) {
      // The lanes whose neighbour at this distance is in the same list.
      const auto after = hn::Eq(hn::LoadU(tag, owners + at + step), owner);
      const auto before = hn::Eq(hn::LoadU(tag, owners + at - step), owner);
      const auto smaller_after = hn::And(after, hn::Lt(hn::LoadU(tag, values + at + step), value));
      const auto larger_before = hn::And(before, hn::Gt(hn::LoadU(tag, values + at - step), value));
      place = hn::IfThenElse(smaller_after, hn::Add(place, hn::Set(tag, 1)), place);
      place = hn::IfThenElse(larger_before, hn::Sub(place, hn::Set(tag, 1)), place);
      if (step % kStepsPerTest == 0 && hn::AllFalse(tag, hn::Or(after, before))) break;
    }
    hn::StoreU(place, tag, places + at);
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
HWY_EXPORT(PlaceInShortLists);

void list_positions(std::span<const Piece> pieces, const RowOrder& order, Row* out) {
  if (order.unmoved) return HWY_DYNAMIC_DISPATCH(ListUnmoved)(pieces, out);
  HWY_DYNAMIC_DISPATCH(ListPositions)(pieces, order.rows.data(), out);
}

void repeat_rows(std::span<const uint32_t> counts, size_t first_row, uint32_t least, size_t total, Row* out) {
  HWY_DYNAMIC_DISPATCH(RepeatRows)(counts, first_row, least, total, out);
}

void RowLister::list(std::span<const Piece> pieces, std::span<const uint32_t> counts, size_t total,
                     const RowOrder& order, Row* out) {
  // The longest list that needs sorting.
  const uint32_t longest = order.ascending ? 0 : HWY_DYNAMIC_DISPATCH(Longest)(counts);
  if (order.unmoved && total == pieces.size()) {
    // Each piece is one match. A run of length 1 reads as a word with its first bit set.
    for (const Piece& piece : pieces) *out++ = piece.begin + std::countr_zero(piece.content);
    return;
  }
  if (longest <= 1) return list_positions(pieces, order, out);
  if (total == longest) {  // one left row has them all
    list_positions(pieces, order, out);
    return sort_numbers({out, total});
  }
  owners_.grow(total + 2 * kListMargin);
  unsorted_.grow(total + 2 * kListMargin);
  Row *owners = &owners_[kListMargin], *values = &unsorted_[kListMargin];
  list_positions(pieces, order, values);
  repeat_rows(counts, 0, 0, total, owners);
  // Each place in the margins has an owner of its own, which is no left row, so nothing moves there.
  for (size_t i = 0; i < kListMargin; ++i) {
    owners_[i] = owners[total + i] = ~Row{0} - i;
    unsorted_[i] = values[total + i] = 0;
  }
  if (longest > kShortList) {
    Row* list = values;
    for (const uint32_t count : counts) {
      if (count > kShortList) sort_numbers({list, count});
      list += count;
    }
  }
  places_.grow(total);
  int32_t* places = places_.data();
  HWY_DYNAMIC_DISPATCH(PlaceInShortLists)
  (reinterpret_cast<int32_t*>(owners), reinterpret_cast<int32_t*>(values), counts.data(), total, places);
#pragma GCC unroll 8
  for (size_t i = 0; i < total; ++i) out[places[i]] = values[i];
}

}  // namespace condjoin
#endif
