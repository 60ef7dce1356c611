#include "index/sorted_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/sorted_search.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Each answer lies in [begins[i], ends[i]], where at most 16 of this level's samples end. Afterwards, none
// does.
template <class Key>
void StepAs(const Key* HWY_RESTRICT samples, uint32_t shift, size_t count, const uint64_t* HWY_RESTRICT lows,
            const uint64_t* HWY_RESTRICT widths, uint32_t* HWY_RESTRICT begins, uint32_t* HWY_RESTRICT ends) {
  constexpr size_t kAhead = 24;
  uint32_t firsts[kBlockRows + kAhead], passed[kBlockRows];
  for (size_t i = 0; i < count; ++i) firsts[i] = begins[i] >> shift;
  std::fill_n(firsts + count, kAhead, 0);
  for (size_t i = 0; i < count; ++i) {
    if (shift <= 4) {
      __builtin_prefetch(samples + firsts[i + kAhead]);
      if (sizeof(Key) == 8) __builtin_prefetch(samples + firsts[i + kAhead] + 8);
    }
    passed[i] = std::countr_zero(static_cast<uint32_t>(Outside<16>(samples + firsts[i], lows[i], widths[i])) |
                                 1 << 16);
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t next = std::min(firsts[i] + passed[i], ends[i] >> shift);
    begins[i] = std::max(begins[i], next << shift);
    ends[i] = std::min(ends[i], ((next + 1) << shift) - 1);
  }
}

void SkipUpTo(std::span<const KeyArray> levels, bool descending, size_t count, const uint64_t* targets,
              uint32_t* begins, const uint32_t* limits) {
  // The keys that do not come after a target are a range too: from 0 up to it, or from it up to the top.
  uint64_t others[kBlockRows];
  uint32_t ends[kBlockRows], longest = 1;
  for (size_t i = 0; i < count; ++i) others[i] = descending ? ~targets[i] : 0;
  for (size_t i = 0; i < count; ++i) longest = std::max(longest, (ends[i] = limits[i]) - begins[i]);
  const uint64_t *lows = descending ? targets : others, *widths = descending ? others : targets;
  for (size_t level = (std::max<size_t>(std::bit_width(longest - 1), 1) - 1) / 4 + 1; level-- > 0;) {
    if (levels[level].wide) {
      StepAs(static_cast<const uint64_t*>(levels[level].data), 4 * level, count, lows, widths, begins, ends);
    } else {
      StepAs(static_cast<const uint32_t*>(levels[level].data), 4 * level, count, lows, widths, begins, ends);
    }
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(SkipUpTo);

SortedSearch::SortedSearch(KeyArray keys, size_t size, bool descending)
    : levels_{keys}, descending_(descending) {
  for (; size >= 16; size /= 16) {
    levels_.back().visit([&]<class Key>(const Key* below) {
      auto* samples = reinterpret_cast<Key*>(samples_.emplace_back(size / 16 * sizeof(Key)).data());
      for (size_t i = 0; i < size / 16; ++i) samples[i] = below[16 * i + 15];
    });
    levels_.push_back({samples_.back().data(), keys.wide});
  }
}

void SortedSearch::skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions,
                              const uint32_t* ends) const {
  HWY_DYNAMIC_DISPATCH(SkipUpTo)(levels_, descending_, count, targets, positions, ends);
}

void SortedSearch::narrow(const Boxes& boxes, size_t dimension, Shape shape, uint32_t* begins,
                          uint32_t* ends) const {
  const uint64_t *low = boxes.low(dimension), *width = boxes.width(dimension);
  const size_t count = boxes.count;
  uint64_t targets[kBlockRows];
  uint32_t uppers[kBlockRows];
  if (shape != Shape::from) {
    for (size_t i = 0; i < count; ++i) targets[i] = low[i] + width[i];
    std::copy_n(begins, count, uppers);
    skip_up_to(count, targets, uppers, ends);
  }
  if (shape != Shape::up_to) {
    for (size_t i = 0; i < count; ++i) targets[i] = low[i] - 1;
    skip_up_to(count, targets, begins, shape == Shape::between ? uppers : ends);
  }
  if (shape != Shape::from) std::copy_n(uppers, count, ends);
}

}  // namespace condjoin
#endif
