#include "index/sorted_search.hpp"

#include "index/merge_search.hpp"
#include "index/run_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/sorted_search.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 24;
// Levels above this one stay in the cache.
constexpr size_t kHighestPrefetchedLevel = 1;

// The searches of one block. The keys that do not come after a target are a range, low + [0, width]: from 0
// up to the target or, if they descend, from it up to the top.
struct Searches {
  size_t count;
  alignas(64) uint64_t lows[kBlockRows];
  alignas(64) uint64_t widths[kBlockRows];
  uint32_t* begins;
  alignas(64) uint32_t ends[kBlockRows];
};

// Each answer lies in [begins[i], ends[i]], where at most 16 of this level's samples end. Afterwards, none
// does. sixteen_from(first) points to 16 readable samples.
template <class SixteenFrom>
HWY_INLINE void Step(size_t level, Searches& searches, const SixteenFrom& sixteen_from) {
  const size_t count = searches.count;
  const uint32_t shift = 4 * level;
  uint32_t* HWY_RESTRICT begins = searches.begins;
  uint32_t* HWY_RESTRICT ends = searches.ends;
  uint32_t firsts[kBlockRows + kPrefetchAhead], passed[kBlockRows];
  for (size_t i = 0; i < count; ++i) firsts[i] = begins[i] >> shift;
  std::fill_n(firsts + count, kPrefetchAhead, 0);
  for (size_t i = 0; i < count; ++i) {
    if (level <= kHighestPrefetchedLevel) {
      const auto* soon = sixteen_from(firsts[i + kPrefetchAhead]);
      __builtin_prefetch(soon);
      __builtin_prefetch(soon + 15);
    }
    const uint64_t outside = Outside<16>(sixteen_from(firsts[i]), searches.lows[i], searches.widths[i]);
    passed[i] = std::countr_zero(static_cast<uint32_t>(outside) | 1 << 16);
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t next = std::min(firsts[i] + passed[i], ends[i] >> shift);
    begins[i] = std::max(begins[i], next << shift);
    ends[i] = std::min(ends[i], ((next + 1) << shift) - 1);
  }
}

template <class Key>
void Descend(const Key* keys, const SortedSearch::Levels& levels, size_t top_level, Searches& searches) {
  for (size_t level = top_level; level > 0; --level) {
    const auto* samples = static_cast<const Key*>(levels.samples[level - 1].data);
    Step(level, searches, [samples](uint32_t first) { return samples + first; });
  }
  const auto* tail = static_cast<const Key*>(levels.tail[0].data);
  Step(0, searches, [keys, tail, tail_begin = levels.tail_begin](uint32_t first) {
    return first < tail_begin ? keys + first : tail + (first - tail_begin);
  });
}

void SkipUpTo(KeyView keys, const SortedSearch::Levels& levels, bool descending, size_t count,
              const uint64_t* HWY_RESTRICT targets, uint32_t* begins, const uint32_t* HWY_RESTRICT ends) {
  Searches searches;
  searches.count = count;
  searches.begins = begins;
  const uint64_t flip = descending ? UINT64_MAX : 0;
  for (size_t i = 0; i < count; ++i) {
    searches.lows[i] = (targets[i] & flip) - keys.shift;
    searches.widths[i] = targets[i] ^ flip;
  }
  uint32_t longest = 2;
  for (size_t i = 0; i < count; ++i) {
    searches.ends[i] = ends[i];
    longest = std::max(longest, ends[i] - begins[i]);
  }
  const size_t top_level = (std::bit_width(longest - 1) - 1) / 4;
  if (keys.stored.wide) {
    Descend(static_cast<const uint64_t*>(keys.stored.data), levels, top_level, searches);
  } else {
    Descend(static_cast<const uint32_t*>(keys.stored.data), levels, top_level, searches);
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {
namespace {

constexpr size_t kStepKeys = 16;
// Building the levels costs about as much as one binary search for each this many keys.
constexpr size_t kKeysPerBinarySearch = 512;
constexpr size_t kTriedNearEnds = 8;

}  // namespace

HWY_EXPORT(SkipUpTo);

std::shared_ptr<const SortedSearch::Levels> SortedSearch::build_levels() const {
  const bool wide = keys_.stored.wide;
  auto levels =
      std::make_shared<Levels>(Levels{{.wide = wide}, {.wide = wide}, size_ - std::min(size_, kStepKeys)});
  keys_.stored.visit([&]<class Key>(const Key* below) {
    std::copy(below + levels->tail_begin, below + size_, reinterpret_cast<Key*>(levels->tail.add(kStepKeys)));
    for (size_t size = size_ / kStepKeys; size > 0; size /= kStepKeys) {
      auto* samples = reinterpret_cast<Key*>(levels->samples.add(size));
      for (size_t i = 0; i < size; ++i) samples[i] = below[kStepKeys * (i + 1) - 1];
      below = samples;
    }
  });
  return levels;
}

void SortedSearch::skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions,
                              const uint32_t* ends) const {
  const auto is_early = [&](size_t searched) { return searched * kKeysPerBinarySearch < size_; };
  if (is_early(searched_) && is_early(searched_ += count)) {
    for (size_t i = 0; i < count; ++i) {
      positions[i] = first_failing(positions[i], ends[i], [&](size_t at) {
        return descending_ ? keys_[at] >= targets[i] : keys_[at] <= targets[i];
      });
    }
    return;
  }
  const auto levels = levels_.get([&] { return build_levels(); });
  HWY_DYNAMIC_DISPATCH(SkipUpTo)(keys_, *levels, descending_, count, targets, positions, ends);
}

void SortedSearch::skip_nearly_to_ends(size_t count, const uint64_t* targets, uint32_t* positions,
                                       const uint32_t* ends) const {
  keys_.stored.visit([&, shift = keys_.shift](const auto* stored) {
    for (size_t i = 0; i < count; ++i) {
      if (ends[i] - positions[i] <= kStepKeys) continue;
      const uint32_t near = ends[i] - kStepKeys;
      if (stored[near] + shift <= targets[i]) {
        positions[i] = near;
      } else if (i < kTriedNearEnds) {
        // One long search makes the whole block take every step.
        return;
      }
    }
  });
}

bool SortedSearch::merge(const Boxes& boxes, const uint64_t* targets, uint32_t& cursor,
                         uint32_t* counts) const {
  return count_by_merging(keys_, size_, {targets, boxes.count}, boxes.groups.data(), cursor, counts);
}

void SortedSearch::narrow(const Boxes& boxes, size_t dimension, uint32_t* begins, uint32_t* ends) const {
  const Shape shape = boxes.dimensions[dimension].shape;
  const size_t count = boxes.count;
  uint64_t targets[kBlockRows];
  uint32_t uppers[kBlockRows];
  if (shape != Shape::from) {
    last_keys_of_boxes(boxes, dimension, targets);
    std::copy_n(begins, count, uppers);
    skip_up_to(count, targets, uppers, ends);
  }
  if (shape != Shape::up_to) {
    keys_before_boxes(boxes, dimension, targets);
    skip_up_to(count, targets, begins, shape == Shape::between ? uppers : ends);
  }
  if (shape != Shape::from) std::copy_n(uppers, count, ends);
}

}  // namespace condjoin
#endif
