#include "kernels/mask_kernels.hpp"

#include <algorithm>
#include <array>

#include "kernels/text_keys.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mask_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// test(tag, vector) gives the lanes to keep.
template <class T, class Test>
HWY_INLINE void KeepLanes(const void* values, size_t words, uint64_t* mask, const Test& test) {
  const hn::CappedTag<T, 64> tag;
  const T* next = static_cast<const T*>(values);
  for (size_t word = 0; word < words; ++word, next += 64) {
    uint64_t kept = 0;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      kept |= MaskBits(tag, test(tag, hn::LoadU(tag, next + lane))) << lane;
    }
    mask[word] &= kept;
  }
}

void KeepFlagged(const uint8_t* flags, size_t words, uint64_t* mask) {
  KeepLanes<uint8_t>(flags, words, mask,
                     [](auto tag, auto lanes) HWY_ATTR { return hn::Ne(lanes, hn::Zero(tag)); });
}

void KeepIntegersWithin(const void* values, uint64_t least, uint64_t span, size_t words, uint64_t* mask) {
  KeepLanes<uint64_t>(values, words, mask, [=](auto tag, auto lanes) HWY_ATTR {
    return hn::Not(hn::Gt(hn::Sub(lanes, hn::Set(tag, least)), hn::Set(tag, span)));
  });
}

void KeepDoublesWithin(const void* values, double least, double most, size_t words, uint64_t* mask) {
  KeepLanes<double>(values, words, mask, [=](auto tag, auto lanes) HWY_ATTR {
    return hn::And(hn::Ge(lanes, hn::Set(tag, least)), hn::Le(lanes, hn::Set(tag, most)));
  });
}

void KeepAmong(const void* values, std::span<const uint64_t> members, size_t words, uint64_t* mask) {
  KeepLanes<uint64_t>(values, words, mask, [=](auto tag, auto lanes) HWY_ATTR {
    auto found = hn::FirstN(tag, 0);
    for (const uint64_t member : members) found = hn::Or(found, hn::Eq(lanes, hn::Set(tag, member)));
    return found;
  });
}

// The positions are worked out in vectors, and their words fetched one by one: gathers are slower than that
// on many processors.
template <class BitOf>
HWY_INLINE void KeepSetBits(const void* values, const uint32_t* bits, size_t words, uint64_t* mask,
                            const BitOf& bit_of) {
  constexpr size_t kGroupWords = 4;
  for (size_t word = 0; word < words; word += kGroupWords) {
    const size_t group = std::min(kGroupWords, words - word), count = group * 64;
    HWY_ALIGN uint32_t places[kGroupWords * 64], shifts[kGroupWords * 64];
    for (size_t i = 0; i < count; ++i) {
      const auto bit = static_cast<uint32_t>(bit_of(load_at<uint64_t>(values, word * 64 + i)));
      places[i] = bit / 32;
      shifts[i] = 31 - bit % 32;  // moves that bit to the sign
    }
    // Without volatile, GCC moves each word into and out of a vector lane, which is slower still.
    volatile uint32_t* fetched = places;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; ++i) fetched[i] = bits[fetched[i]];
    for (size_t i = 0; i < count; ++i) places[i] <<= shifts[i];
    KeepLanes<int32_t>(places, group, mask + word,
                       [](auto tag, auto lanes) HWY_ATTR { return hn::Lt(lanes, hn::Zero(tag)); });
  }
}

void KeepInBitmap(const void* values, const uint32_t* bits, uint64_t least, uint32_t outside, size_t words,
                  uint64_t* mask) {
  KeepSetBits(values, bits, words, mask,
              [=](uint64_t value) HWY_ATTR { return std::min<uint64_t>(value - least, outside); });
}

void KeepInFilter(const void* values, const uint32_t* bits, int shift, size_t words, uint64_t* mask) {
  KeepSetBits(values, bits, words, mask, [=](uint64_t value) HWY_ATTR { return filter_bit(value, shift); });
}

// Sets out[i] to of_key(low, high) of each text's SlotKey. A view is its length and then 12 bytes, and a key
// is 11 bytes and then the length. In `too_long`, the sign bit is set by any length over kShortText.
template <class Out, class OfKey>
HWY_INLINE bool MapShortViews(const Chunk& chunk, size_t first, size_t count, Out* HWY_RESTRICT out,
                              OfKey of_key) {
  if (chunk.value<StringView>(first).size > kShortText) return false;
  const void* views = views_from(chunk, first);
  uint64_t too_long = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto head = load_at<uint64_t>(views, 2 * i), tail = load_at<uint64_t>(views, 2 * i + 1);
    too_long |= kShortText - (head & UINT32_MAX);
    const uint64_t low = (head >> 32) | (tail << 32);
    const uint64_t high = ((tail >> 32) | (head << kSizeShift)) & UINT32_MAX;
    out[i] = of_key(low, high);
  }
  return too_long >> 63 == 0;
}

// The same for offsets. Copies 16 bytes of each text, and then cuts them to size in vectors.
template <class Offset, class Out, class OfKey>
HWY_INLINE bool MapShortOffsets(const Chunk& chunk, size_t first, size_t count, Out* HWY_RESTRICT out,
                                OfKey of_key) {
  const char* offsets = static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + first) * sizeof(Offset);
  const char* bytes = static_cast<const char*>(chunk.buffers[2]);
  const auto offset = [offsets](size_t i)
                          HWY_ATTR { return static_cast<uint64_t>(load_at<Offset>(offsets, i)); };
  if (offset(count) - offset(0) > count * kShortText || offset(count) + 16 > offset(chunk.length - first))
    return false;
  constexpr size_t kGroup = 128;
  uint64_t too_long = 0;
  for (size_t done = 0; done < count; done += kGroup) {
    HWY_ALIGN uint64_t words[2 * kGroup];
    const size_t group = std::min(kGroup, count - done);
#pragma GCC unroll 8
    for (size_t i = 0; i < group; ++i) std::memcpy(words + 2 * i, bytes + offset(done + i), 16);
    for (size_t i = 0; i < group; ++i) {
      const uint64_t size = offset(done + i + 1) - offset(done + i);
      const uint64_t first_word = words[2 * i], second_word = words[2 * i + 1];
      // All ones if the text ends in its second word, and otherwise 0. It selects without a branch.
      const uint64_t spills = -((size / 8) & 1);
      const uint64_t last_word = (first_word & ~spills) | (second_word & spills);
      const uint64_t used_bits = (8 * size) % 64;
      const uint64_t trimmed = last_word ^ ((last_word >> used_bits) << used_bits);
      const uint64_t low = (first_word & spills) | (trimmed & ~spills);
      const uint64_t high = ((trimmed & spills) | (size << kSizeShift)) & UINT32_MAX;
      too_long |= kShortText - size;
      out[done + i] = of_key(low, high);
    }
  }
  return too_long >> 63 == 0;
}

template <class Out, class OfKey>
HWY_INLINE bool MapShortTexts(Layout layout, const Chunk& chunk, size_t first, size_t count, Out* out,
                              OfKey of_key) {
  if (layout == Layout::view) return MapShortViews(chunk, first, count, out, of_key);
  if (layout == Layout::offsets32) return MapShortOffsets<int32_t>(chunk, first, count, out, of_key);
  return layout == Layout::offsets64 && MapShortOffsets<int64_t>(chunk, first, count, out, of_key);
}

bool ReadShortTexts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey* out) {
  return MapShortTexts(layout, chunk, first, count, out, [](uint64_t low, uint64_t high) HWY_ATTR {
    return SlotKey{low, high};
  });
}

bool FoldShortTexts(Layout layout, const Chunk& chunk, size_t first, size_t count, uint64_t* out) {
  return MapShortTexts(layout, chunk, first, count, out,
                       [](uint64_t low, uint64_t high) HWY_ATTR { return fold_key(low, high); });
}

bool FlagShortTexts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey wanted,
                    uint8_t* out) {
  return MapShortTexts(layout, chunk, first, count, out, [wanted](uint64_t low, uint64_t high) HWY_ATTR {
    return ((low ^ wanted.low) | (high ^ wanted.high)) == 0;
  });
}

void FlagViews(const void* views, size_t count, uint64_t head, uint64_t tail, bool whole,
               uint8_t* HWY_RESTRICT flags) {
  const uint64_t tail_bits = whole ? UINT64_MAX : 0;
  for (size_t i = 0; i < count; ++i)
    flags[i] = ((load_at<uint64_t>(views, 2 * i) ^ head) |
                ((load_at<uint64_t>(views, 2 * i + 1) ^ tail) & tail_bits)) == 0;
}

// Compares a vector of positions at a time on the literal's first and last byte, and only the hits in full:
// Wojciech Mula's "generic SIMD" substring search. The last vector overlaps the one before it.
size_t FindLiteral(std::string_view text, std::string_view literal) {
  const hn::CappedTag<uint8_t, 32> tag;
  const size_t lanes = hn::Lanes(tag), last = literal.size() - 1;
  if (text.size() < last + lanes) return text.find(literal);
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto head = hn::Set(tag, literal.front()), tail = hn::Set(tag, literal.back());
  for (size_t next = 0; next + last < text.size(); next += lanes) {
    const size_t at = std::min(next, text.size() - last - lanes);
    const auto both_ends =
        hn::And(hn::Eq(hn::LoadU(tag, bytes + at), head), hn::Eq(hn::LoadU(tag, bytes + at + last), tail));
    for (uint64_t hits = MaskBits(tag, both_ends); hits != 0; hits &= hits - 1) {
      const size_t found = at + std::countr_zero(hits);
      if (std::memcmp(bytes + found, literal.data(), last) == 0) return found;
    }
  }
  return std::string_view::npos;
}

// Always extends the sign, and masks it off again for an unsigned type.
template <class T>
void WidenFrom(const void* values, bool is_signed, size_t count, uint64_t* HWY_RESTRICT out) {
  const uint64_t kept = is_signed ? ~uint64_t{0} : low_bits(8 * sizeof(T));
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<uint64_t>(load_at<T>(values, i)) & kept;
}

void Widen(const void* values, size_t width, bool is_signed, size_t count, uint64_t* out) {
  constexpr std::array kByWidth{WidenFrom<int8_t>, WidenFrom<int16_t>, WidenFrom<int32_t>,
                                WidenFrom<int64_t>};
  kByWidth[std::countr_zero(width)](values, is_signed, count, out);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(KeepFlagged);
HWY_EXPORT(KeepIntegersWithin);
HWY_EXPORT(KeepDoublesWithin);
HWY_EXPORT(KeepAmong);
HWY_EXPORT(KeepInBitmap);
HWY_EXPORT(KeepInFilter);
HWY_EXPORT(ReadShortTexts);
HWY_EXPORT(FoldShortTexts);
HWY_EXPORT(FlagShortTexts);
HWY_EXPORT(FlagViews);
HWY_EXPORT(FindLiteral);
HWY_EXPORT(Widen);

void keep_flagged(const uint8_t* flags, size_t words, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepFlagged)(flags, words, mask);
}
void keep_integers_within(const void* values, uint64_t least, uint64_t span, size_t words, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepIntegersWithin)(values, least, span, words, mask);
}
void keep_doubles_within(const void* values, double least, double most, size_t words, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepDoublesWithin)(values, least, most, words, mask);
}
void keep_among(const void* values, std::span<const uint64_t> members, size_t words, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepAmong)(values, members, words, mask);
}
void keep_in_bitmap(const void* values, const uint32_t* bits, uint64_t least, uint32_t outside, size_t words,
                    uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepInBitmap)(values, bits, least, outside, words, mask);
}
void keep_in_filter(const void* values, const uint32_t* bits, int shift, size_t words, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepInFilter)(values, bits, shift, words, mask);
}
bool read_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey* out) {
  return HWY_DYNAMIC_DISPATCH(ReadShortTexts)(layout, chunk, first, count, out);
}

bool fold_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(FoldShortTexts)(layout, chunk, first, count, out);
}
bool flag_short_texts(Layout layout, const Chunk& chunk, size_t first, size_t count, SlotKey wanted,
                      uint8_t* out) {
  return HWY_DYNAMIC_DISPATCH(FlagShortTexts)(layout, chunk, first, count, wanted, out);
}
void flag_views(const void* views, size_t count, uint64_t head, uint64_t tail, bool whole, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(FlagViews)(views, count, head, tail, whole, flags);
}
size_t find_literal(std::string_view text, std::string_view literal) {
  return HWY_DYNAMIC_DISPATCH(FindLiteral)(text, literal);
}
void widen(const void* values, size_t width, bool is_signed, size_t count, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(Widen)(values, width, is_signed, count, out);
}

}  // namespace condjoin
#endif
