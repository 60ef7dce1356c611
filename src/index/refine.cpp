#include "index/refine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/refine.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 24;
constexpr size_t kCandidatesAtOnce = kBlockRows;
// A scan looks for an interrupt after about this many rows.
constexpr size_t kLongScan = size_t{1} << 17;
// Ranges are taken to be short if fewer than one in this many has more than 16 rows.
constexpr size_t kRangesPerLongOne = 8;

// kTests is the number of dimensions tested, or 0 if that is known only at run time.
template <class Key, size_t kTests>
class Refiner {
 public:
  Refiner(const KeyColumns& keys, size_t settled, const Boxes& boxes) {
    for (size_t d = 0; d < keys.size(); ++d) {
      if (d != settled)
        tests_[count_++] = {static_cast<const Key*>(keys[d].data), boxes.low(d), boxes.width(d)};
    }
  }

  // A word of matches for each 64 candidates. Each piece is written, and kept only if it has a match, which
  // takes no branch. Ranges of at most kShort rows, unless that is 0, are tested first in a pass of their
  // own, where more reads overlap.
  template <size_t kShort>
  void all(std::span<const Candidates> candidates, Pieces& out) const {
    uint32_t short_words[kCandidatesAtOnce];
    if constexpr (kShort > 0) test_short<kShort>(candidates, short_words);
    const size_t first_row = out.first_row();
    Piece* next = out.open(first_row + candidates[0].box, 0);
    const Piece* room_end = out.room_end();
    size_t tested = 0;
    for (size_t c = 0; c < candidates.size(); ++c) {
      if constexpr (kShort == 0)
        prefetch<32>(candidates[std::min(c + kPrefetchAhead, candidates.size() - 1)]);
      const auto [box, begin, end] = candidates[c];
      const size_t row = first_row + box;
      if (HWY_LIKELY(end - begin <= kShort && next < room_end)) {
        *next = Piece::word(row, begin, short_words[c]);
        next += short_words[c] != 0;
        continue;
      }
      if (const size_t most = (end - begin) / 64 + 1; HWY_UNLIKELY(next + most > room_end)) {
        if (end - begin > kLongScan) check_interrupt();
        out.commit(next);
        next = out.open(row, most);
        room_end = out.room_end();
      }
      size_t at = begin;
      for (; end - at > 64; at += 64) {
        tested += 64;
        *next = Piece::word(row, at, inside<64>(box, at));
        next += next->content != 0;
      }
      *next = Piece::word(row, at, inside_up_to<32>(box, at, end - at));
      next += next->content != 0;
    }
    out.commit(next);
    out.tested_rows += tested;
  }

  // Reads each box's candidates from the front, or for Goal::last from the back, and stops at a match.
  template <Goal kGoal>
  void one(std::span<const Candidates> candidates, Pieces& out) const {
    Piece* next = out.open(out.first_row(), kBlockRows + 1);
    const auto nth = [&](size_t c) {
      return candidates[kGoal == Goal::first ? c : candidates.size() - 1 - c];
    };
    uint32_t answered = UINT32_MAX;  // the latest box that found its match
    size_t tested = 0;
    for (size_t c = 0; c < candidates.size(); ++c) {
      auto [box, begin, end] = nth(c);
      if (box == answered) continue;
      if (kGoal == Goal::first) prefetch<16>(nth(std::min(c + kPrefetchAhead, candidates.size() - 1)));
      uint64_t bits = 0;
      size_t at = 0;
      while (bits == 0 && end - begin > 64) {
        tested += 64;
        if (HWY_UNLIKELY(tested % kLongScan == 0)) check_interrupt();
        if constexpr (kGoal == Goal::first) {
          at = begin;
          begin += 64;
        } else {
          end -= 64;
          at = end;
        }
        bits = inside<64>(box, at);
      }
      if (bits == 0) {
        at = begin;
        bits = inside_up_to<32>(box, at, end - begin);
      }
      *next = Piece::run(out.first_row() + box,
                         at + (kGoal == Goal::first ? std::countr_zero(bits) : std::bit_width(bits) - 1), 1);
      next += bits != 0;
      answered = bits != 0 ? box : answered;
    }
    out.commit(next);
    out.tested_rows += tested;
  }

 private:
  struct Test {
    const Key* keys;
    const uint64_t* low;
    const uint64_t* width;
  };

  // The matches among the first kShort positions of each range. Where those fill more than a cache line, the
  // second half is moved back to the range's end, so that no line past it is read.
  template <size_t kShort>
  HWY_INLINE void test_short(std::span<const Candidates> candidates, uint32_t* words) const {
    constexpr size_t kHalf = kShort / 2;
    for (size_t c = 0; c < candidates.size(); ++c) {
      const Candidates& soon = candidates[std::min(c + kPrefetchAhead, candidates.size() - 1)];
      for (size_t t = 0; t < count(); ++t) {
        __builtin_prefetch(tests_[t].keys + soon.begin);
        __builtin_prefetch(tests_[t].keys + soon.end - 1);
        if constexpr (kShort * sizeof(Key) > 64) __builtin_prefetch(tests_[t].keys + soon.begin + kHalf - 1);
      }
      const auto [box, begin, end] = candidates[c];
      const size_t length = std::min<size_t>(end - begin, kShort);
      if constexpr (kShort * sizeof(Key) > 64) {
        const size_t second = std::max(length, kHalf) - kHalf;
        words[c] = ~(outside<kHalf>(box, begin) | outside<kHalf>(box, begin + second) << second) &
                   ((uint64_t{1} << length) - 1);
      } else {
        words[c] = inside<kShort>(box, begin) & ((uint64_t{1} << length) - 1);
      }
    }
  }

  HWY_INLINE size_t count() const { return kTests ? kTests : count_; }

  template <size_t kUsual>
  HWY_INLINE void prefetch(const Candidates& soon) const {
    constexpr size_t kKeysOfLine = 64 / sizeof(Key);
    for (size_t t = 0; t < count(); ++t) {
      for (size_t i = 0; i < kUsual; i += kKeysOfLine) __builtin_prefetch(tests_[t].keys + soon.begin + i);
      __builtin_prefetch(tests_[t].keys + soon.begin + kUsual - 1);
    }
  }

  // Bit i says whether position at + i is outside the box.
  template <size_t kCount>
  HWY_INLINE uint64_t outside(size_t box, size_t at) const {
    uint64_t bits = 0;
    for (size_t t = 0; t < count(); ++t)
      bits |= Outside<kCount>(tests_[t].keys + at, tests_[t].low[box], tests_[t].width[box]);
    return bits;
  }
  // The bits from kCount on are set, and mean nothing.
  template <size_t kCount>
  HWY_INLINE uint64_t inside(size_t box, size_t at) const {
    return ~outside<kCount>(box, at);
  }

  // `length` is from 1 to 64.
  template <size_t kUsual>
  HWY_INLINE uint64_t inside_up_to(size_t box, size_t at, size_t length) const {
    return (length <= kUsual ? inside<kUsual>(box, at) : inside<64>(box, at)) &
           (~uint64_t{0} >> (64 - length));
  }

  Test tests_[kTests ? kTests : kMaxDimensions];
  size_t count_ = 0;
};

template <class Key, size_t kTests>
void RefineAs(std::span<const Candidates> candidates, const KeyColumns& keys, size_t settled,
              const Boxes& boxes, Goal goal, Pieces& out) {
  const Refiner<Key, kTests> refiner(keys, settled, boxes);
  if (goal == Goal::all) {
    for (size_t done = 0; done < candidates.size(); done += kCandidatesAtOnce) {
      const auto some = candidates.subspan(done, std::min(kCandidatesAtOnce, candidates.size() - done));
      // The first test is as narrow as nearly all ranges allow: fewer cache lines, and still no branch to
      // mispredict.
      uint32_t over_16 = 0, over_32 = 0;
      for (const Candidates& range : some) {
        over_16 += range.end - range.begin > 16;
        over_32 += range.end - range.begin > 32;
      }
      if (kRangesPerLongOne * over_16 < some.size()) {
        refiner.template all<16>(some, out);
      } else if (size_t{2} * over_32 < some.size()) {
        refiner.template all<32>(some, out);
      } else {
        refiner.template all<0>(some, out);
      }
    }
    return;
  }
  if (goal == Goal::first) return refiner.template one<Goal::first>(candidates, out);
  refiner.template one<Goal::last>(candidates, out);
}

template <class Key>
void RefineKeys(std::span<const Candidates> candidates, const KeyColumns& keys, size_t settled,
                const Boxes& boxes, Goal goal, Pieces& out) {
  // The usual numbers of tests get loops of a fixed length, which unroll.
  const size_t tests = settled == kNoDimension ? keys.size() : keys.size() - 1;
  const auto refine_as = tests == 1   ? RefineAs<Key, 1>
                         : tests == 2 ? RefineAs<Key, 2>
                         : tests == 3 ? RefineAs<Key, 3>
                                      : RefineAs<Key, 0>;
  refine_as(candidates, keys, settled, boxes, goal, out);
}

void Refine(std::span<const Candidates> candidates, const KeyColumns& keys, size_t settled,
            const Boxes& boxes, Goal goal, Pieces& out) {
  (keys.wide ? RefineKeys<uint64_t> : RefineKeys<uint32_t>)(candidates, keys, settled, boxes, goal, out);
}

void TestKeys(KeyArray keys, size_t count, uint64_t low, uint64_t width, uint64_t* words) {
  for (size_t at = 0; at < count; at += 64) {
    const uint64_t outside = keys.wide
                                 ? Outside<64>(static_cast<const uint64_t*>(keys.data) + at, low, width)
                                 : Outside<64>(static_cast<const uint32_t*>(keys.data) + at, low, width);
    words[at / 64] = ~outside & low_bits(count - at);
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {
namespace {

// With nothing left to test, the candidates are the matches.
void accept_all(std::span<const Candidates> candidates, Goal goal, Pieces& out) {
  const size_t first_row = out.first_row();
  Piece* next = out.open(first_row, candidates.size());
  for (size_t c = 0; c < candidates.size(); ++c) {
    const auto [box, begin, end] = candidates[c];
    if (goal == Goal::all) {
      *next++ = Piece::run(first_row + box, begin, end - begin);
    } else if (goal == Goal::first) {
      *next = Piece::run(first_row + box, begin, 1);
      next += c == 0 || candidates[c - 1].box != box;
    } else {
      *next = Piece::run(first_row + box, end - 1, 1);
      next += c + 1 == candidates.size() || candidates[c + 1].box != box;
    }
  }
  out.commit(next);
}

}  // namespace

HWY_EXPORT(Refine);
HWY_EXPORT(TestKeys);

void refine(std::span<const Candidates> candidates, const KeyColumns& keys, size_t settled,
            const Boxes& boxes, Goal goal, Pieces& out) {
  const size_t settled_dimensions = settled == kNoDimension ? 0 : 1;
  if (keys.size() == settled_dimensions) return accept_all(candidates, goal, out);
  HWY_DYNAMIC_DISPATCH(Refine)(candidates, keys, settled, boxes, goal, out);
}

void test_keys(KeyArray keys, size_t count, uint64_t low, uint64_t width, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(TestKeys)(keys, count, low, width, words);
}

}  // namespace condjoin
#endif
