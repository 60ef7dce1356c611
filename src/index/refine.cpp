#include "index/refine.hpp"

#include "kernels/cache_size.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/refine.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"
#include "kernels/compress-inl.hpp"
#include "kernels/row_mask.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// In boxes.
constexpr size_t kPrefetchAhead = 24;
// A scan looks for an interrupt after about this many rows.
constexpr size_t kLongScan = size_t{1} << 17;
// Ranges are tested 16 rows at a time if fewer than one in this many has more.
constexpr size_t kRangesPerLongOne = 16;

// kTests is the number of dimensions tested, or 0 if that is known only at run time.
//
// Short ranges are tested first, in a loop that does nothing else, so that its reads overlap. Only the boxes
// that have a match there, or a longer range, are then visited.
template <class Key, size_t kTests>
class Refiner {
 public:
  Refiner(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes)
      : candidates_(candidates),
        boxes_(boxes.count),
        prefetches_(keys.arrays[0]->size() * keys.size() >= kLeastPrefetchedBytes) {
    for (size_t d = 0; d < keys.size(); ++d) {
      if (d != settled)
        tests_.each[tests_.size++] = {static_cast<const Key*>(keys[d].data), boxes.low(d), boxes.width(d)};
    }
    std::fill_n(has_work_, boxes_, 0);
    for (size_t range = 0; range < candidates.per_box; ++range) test_short_ranges(range);
    listed_count_ = ListOver(has_work_, boxes_, 0, listed_);
  }

  // A word of matches for each 64 candidates.
  template <bool kOneRange>
  void all(Pieces& out) const {
    const size_t first_row = out.first_row(), per_box = kOneRange ? 1 : candidates_.per_box;
    Piece* next = out.open(first_row, per_box);
    const Piece* last_start = out.room_end() - per_box;
    for (size_t k = 0; k < listed_count_; ++k) {
      const size_t box = listed_[k], row = first_row + box;
      for (size_t range = 0; range < per_box; ++range) {
        const uint32_t begin = candidates_.begins[range][box], word = words_[range][box];
        if (HWY_LIKELY(word != kUntested && next <= last_start)) {
          // Each piece is written, and kept only if it has a match, which takes no branch.
          *next = Piece::word(row, begin, word);
          next += word != 0;
        } else {
          prefetch(range, listed_[std::min(k + kPrefetchAhead, listed_count_ - 1)]);
          next = scan_all(box, begin, candidates_.ends[range][box], next, out);
          last_start = out.room_end() - per_box;
        }
      }
    }
    out.commit(next);
  }

  // Reads each box's candidates from the front, or for Goal::last from the back, and stops at a match.
  template <Goal kGoal>
  void one(Pieces& out) const {
    Piece* next = out.open(out.first_row(), kBlockRows + 1);
    size_t tested = 0;
    for (size_t k = 0; k < listed_count_; ++k) {
      const size_t box = listed_[k];
      Piece found{};
      for (size_t tried = 0; found.content == 0 && tried < candidates_.per_box; ++tried) {
        const size_t range = kGoal == Goal::first ? tried : candidates_.per_box - 1 - tried;
        found = Piece::word(0, candidates_.begins[range][box], words_[range][box]);
        if (found.content != kUntested) continue;
        if (kGoal == Goal::first && prefetches_)
          prefetch(range, listed_[std::min(k + kPrefetchAhead, listed_count_ - 1)]);
        found = scan_for_one<kGoal>(box, found.begin, candidates_.ends[range][box], tested);
      }
      const size_t offset =
          kGoal == Goal::first ? std::countr_zero(found.content) : std::bit_width(found.content) - 1;
      *next = Piece::run(out.first_row() + box, found.begin + offset, 1);
      next += found.content != 0;
    }
    out.commit(next);
    out.tested_rows += tested;
  }

 private:
  // In place of a word of matches. A range whose first 32 rows all match is only tested again.
  static constexpr uint32_t kUntested = UINT32_MAX;

  struct Tests {
    struct Test {
      const Key* keys;
      const uint64_t* low;
      const uint64_t* width;
    };
    Test each[kTests ? kTests : kMaxDimensions];
    size_t size = 0;

    HWY_INLINE size_t count() const { return kTests ? kTests : size; }

    // Bit i says whether position at + i is outside the box.
    template <size_t kCount>
    HWY_INLINE uint64_t outside(size_t box, size_t at) const {
      uint64_t bits = 0;
      for (size_t t = 0; t < count(); ++t)
        bits |= Outside<kCount>(each[t].keys + at, each[t].low[box], each[t].width[box]);
      return bits;
    }
    // The opposite, for a `length` from 1 to 64.
    HWY_INLINE uint64_t inside(size_t box, size_t at, size_t length) const {
      return ~(length <= 32 ? outside<32>(box, at) : outside<64>(box, at)) & (~uint64_t{0} >> (64 - length));
    }
    HWY_INLINE void prefetch(size_t position) const {
      for (size_t t = 0; t < count(); ++t) __builtin_prefetch(each[t].keys + position);
    }
  };

  HWY_INLINE void prefetch(size_t range, size_t box) const {
    constexpr size_t kKeysOfLine = 64 / sizeof(Key);
    for (size_t i = 0; i <= 32; i += kKeysOfLine) tests_.prefetch(candidates_.begins[range][box] + i);
  }

  // The first test is as narrow as nearly all ranges allow, and is left out if most are long or empty.
  void test_short_ranges(size_t range) {
    const uint32_t *begins = candidates_.begins[range], *ends = candidates_.ends[range];
    const size_t boxes = boxes_;
    uint32_t over_0 = 0, over_16 = 0, over_32 = 0;
    for (size_t i = 0; i < boxes; ++i) {
      const uint32_t length = HWY_MAX(ends[i], begins[i]) - begins[i];
      over_0 += length > 0;
      over_16 += length > 16;
      over_32 += length > 32;
    }
    uint32_t* HWY_RESTRICT words = words_[range];
    const uint32_t tested = 3 * (over_0 - over_32) < boxes         ? 0
                            : kRangesPerLongOne * over_16 < over_0 ? 16
                                                                   : 32;
    if (tested == 0) std::fill_n(words, boxes, 0);
    if (tested == 16) find_outside<16>(begins, ends, words);
    if (tested == 32) find_outside<32>(begins, ends, words);
    for (size_t i = 0; i < boxes; ++i) {
      const uint32_t length = HWY_MAX(ends[i], begins[i]) - begins[i];
      const uint32_t in_range = (UINT32_MAX >> ((32 - length) % 32)) & -uint32_t{length > 0};
      words[i] = (~words[i] & in_range) | (kUntested & -uint32_t{length > tested});
      has_work_[i] |= words[i];
    }
  }

  // Among the first kShort positions of each range. Where those fill more than a cache line, the second half
  // is moved back to the range's end, so that no line past it is read.
  template <size_t kShort>
  HWY_INLINE void find_outside(const uint32_t* begins, const uint32_t* ends,
                               uint32_t* HWY_RESTRICT words) const {
    // A copy stays in registers.
    const std::conditional_t<kTests == 0, const Tests&, Tests> tests = tests_;
    constexpr uint32_t kHalf = kShort / 2;
    constexpr bool kInHalves = kShort * sizeof(Key) > 64;
    const size_t boxes = boxes_;
    alignas(64) uint32_t seconds[kBlockRows];
    for (size_t i = 0; kInHalves && i < boxes; ++i)
      seconds[i] = HWY_MIN(HWY_MAX(ends[i], begins[i] + kHalf) - kHalf - begins[i], kHalf);
    const auto test = [&](size_t i) HWY_ATTR {
      if constexpr (kInHalves) {
        words[i] = tests.template outside<kHalf>(i, begins[i]) |
                   tests.template outside<kHalf>(i, begins[i] + seconds[i]) << seconds[i];
      } else {
        words[i] = tests.template outside<kShort>(i, begins[i]);
      }
    };
    size_t i = 0;
    for (; prefetches_ && i + kPrefetchAhead < boxes; ++i) {
      const size_t soon = begins[i + kPrefetchAhead];
      tests.prefetch(soon);
      tests.prefetch(soon + (kInHalves ? kHalf : kShort) - 1);
      if constexpr (kInHalves) tests.prefetch(soon + seconds[i + kPrefetchAhead] + kHalf - 1);
      test(i);
    }
    HWY_UNROLL(2)
    for (; i < boxes; ++i) test(i);
  }

  // Appends at `next`, and returns the new end, after which there is room for a piece of each range.
  HWY_INLINE Piece* scan_all(size_t box, size_t begin, size_t end, Piece* next, Pieces& out) const {
    if (begin >= end) return next;
    const size_t row = out.first_row() + box, most = (end - begin) / 64 + 1 + candidates_.per_box;
    if (HWY_UNLIKELY(next + most > out.room_end())) {
      if (end - begin > kLongScan) check_interrupt();
      out.commit(next);
      next = out.open(row, most);
    }
    out.tested_rows += (end - begin - 1) / 64 * 64;
    for (; end - begin > 64; begin += 64) {
      *next = Piece::word(row, begin, ~tests_.template outside<64>(box, begin));
      next += next->content != 0;
    }
    *next = Piece::word(row, begin, tests_.inside(box, begin, end - begin));
    return next + (next->content != 0);
  }

  // The first word with a match, or the last. It is empty if there is none.
  template <Goal kGoal>
  HWY_INLINE Piece scan_for_one(size_t box, size_t begin, size_t end, size_t& tested) const {
    while (end - begin > 64) {
      tested += 64;
      if (HWY_UNLIKELY(tested % kLongScan == 0)) check_interrupt();
      const size_t at = kGoal == Goal::first ? std::exchange(begin, begin + 64) : end -= 64;
      if (const uint64_t bits = ~tests_.template outside<64>(box, at)) return Piece::word(0, at, bits);
    }
    return Piece::word(0, begin, tests_.inside(box, begin, end - begin));
  }

  const Candidates& candidates_;
  size_t boxes_;
  bool prefetches_;
  Tests tests_;
  alignas(64) uint32_t words_[Candidates::kMostPerBox][kBlockRows];
  alignas(64) uint32_t has_work_[kBlockRows];
  uint32_t listed_[kBlockRows + kListSlack];
  size_t listed_count_;
};

template <class Key, size_t kTests>
void RefineAs(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes,
              Goal goal, Pieces& out) {
  const Refiner<Key, kTests> refiner(candidates, keys, settled, boxes);
  if (goal == Goal::first) return refiner.template one<Goal::first>(out);
  if (goal == Goal::last) return refiner.template one<Goal::last>(out);
  candidates.per_box == 1 ? refiner.template all<true>(out) : refiner.template all<false>(out);
}

template <class Key>
void RefineKeys(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes,
                Goal goal, Pieces& out) {
  // The usual numbers of tests get loops of a fixed length, which unroll.
  const size_t tests = settled == kNoDimension ? keys.size() : keys.size() - 1;
  const auto refine_as = tests == 1   ? RefineAs<Key, 1>
                         : tests == 2 ? RefineAs<Key, 2>
                         : tests == 3 ? RefineAs<Key, 3>
                                      : RefineAs<Key, 0>;
  refine_as(candidates, keys, settled, boxes, goal, out);
}

void Refine(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes,
            Goal goal, Pieces& out) {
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
void accept_all(const Candidates& candidates, size_t boxes, Goal goal, Pieces& out) {
  const size_t first_row = out.first_row(), per_box = candidates.per_box;
  Piece* next = out.open(first_row, boxes * per_box + 1);
  for (size_t box = 0; box < boxes; ++box) {
    const Piece* first_of_box = next;
    for (size_t tried = 0; tried < per_box; ++tried) {
      const size_t range = goal == Goal::last ? per_box - 1 - tried : tried;
      const uint32_t begin = candidates.begins[range][box], end = candidates.ends[range][box];
      *next = wanted_of_run(first_row + box, begin, end, goal);
      next += (begin < end) & (goal == Goal::all || next == first_of_box);
    }
  }
  out.commit(next);
}

}  // namespace

HWY_EXPORT(Refine);
HWY_EXPORT(TestKeys);

void refine(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes,
            Goal goal, Pieces& out) {
  const size_t settled_dimensions = settled == kNoDimension ? 0 : 1;
  if (keys.size() == settled_dimensions) return accept_all(candidates, boxes.count, goal, out);
  HWY_DYNAMIC_DISPATCH(Refine)(candidates, keys, settled, boxes, goal, out);
}

void test_keys(KeyArray keys, size_t count, uint64_t low, uint64_t width, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(TestKeys)(keys, count, low, width, words);
}

}  // namespace condjoin
#endif
