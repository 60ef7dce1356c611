#include "io/marks.hpp"

#include "base/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/marks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// For each 64 bytes it makes four masks with a bit for each byte: LF, CR, delimiter or quote, and not ASCII.
// A vector may hold fewer than 64 bytes, so the masks are put together from several.
MarkCounts find_marks_kernel(std::string_view text, char delimiter, char quote, uint64_t* bits) {
  const hn::CappedTag<int8_t, 64> tag;
  MarkCounts counts;
  uint64_t ended_in_cr = 0, high_bits = 0;
  for (size_t block = 0; block < text.size(); block += 64) {
    uint64_t lf = 0, cr = 0, others = 0, high = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const int8_t*>(text.data()) + block + lane);
      uint64_t found[4] = {};
      auto* found_bytes = reinterpret_cast<uint8_t*>(found);
      hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, '\n')), found_bytes);
      hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, '\r')), found_bytes + 8);
      hn::StoreMaskBits(tag,
                        hn::Or(hn::Eq(bytes, hn::Set(tag, quote)), hn::Eq(bytes, hn::Set(tag, delimiter))),
                        found_bytes + 16);
      hn::StoreMaskBits(tag, hn::Lt(bytes, hn::Zero(tag)), found_bytes + 24);
      lf |= found[0] << lane;
      cr |= found[1] << lane;
      others |= found[2] << lane;
      high |= found[3] << lane;
    }
    const uint64_t inside = low_bits(text.size() - block);
    bits[block / 64] = (lf | cr | others) & inside;
    counts.marks += std::popcount(bits[block / 64]);
    // An LF that follows a CR ends no line of its own.
    counts.lines += std::popcount((cr | (lf & ~(cr << 1 | ended_in_cr))) & inside);
    ended_in_cr = cr >> 63;
    high_bits |= high & inside;
  }
  counts.is_ascii = high_bits == 0;
  return counts;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(find_marks_kernel);

MarkCounts find_marks(std::string_view text, char delimiter, bool has_quotes, uint64_t* bits) {
  return HWY_DYNAMIC_DISPATCH(find_marks_kernel)(text, delimiter, has_quotes ? '"' : delimiter, bits);
}

}  // namespace condjoin
#endif
