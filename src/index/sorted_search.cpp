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

HWY_INLINE size_t TopLevel(uint32_t longest) {
  return (std::bit_width(std::max<uint32_t>(longest, 2) - 1) - 1) / 4;
}

// Takes the steps from `top_level` down to level 1.
template <class Key>
void Descend(const SortedSearch::Levels& levels, size_t top_level, Searches& searches) {
  for (size_t level = top_level; level > 0; --level) {
    const auto* samples = static_cast<const Key*>(levels.samples[level - 1].data);
    Step(level, searches, [samples](uint32_t first) { return samples + first; });
  }
}

// The same for only the searches that have more than one step to go, so that they do not hold up the others.
template <class Key>
void DescendLong(const SortedSearch::Levels& levels, size_t top_level, Searches& searches) {
  uint32_t which[kBlockRows], begins[kBlockRows];
  Searches some;
  some.count = 0;
  some.begins = begins;
  for (size_t i = 0; i < searches.count; ++i) {
    which[some.count] = i;
    some.count += searches.ends[i] - searches.begins[i] > 16;
  }
  for (size_t k = 0; k < some.count; ++k) {
    some.lows[k] = searches.lows[which[k]];
    some.widths[k] = searches.widths[which[k]];
    some.begins[k] = searches.begins[which[k]];
    some.ends[k] = searches.ends[which[k]];
  }
  Descend<Key>(levels, top_level, some);
  for (size_t k = 0; k < some.count; ++k) {
    searches.begins[which[k]] = some.begins[k];
    searches.ends[which[k]] = some.ends[k];
  }
}

template <class Key>
void Search(const Key* keys, const SortedSearch::Levels& levels, Searches& searches) {
  uint32_t longest = 0, long_searches = 0;
  for (size_t i = 0; i < searches.count; ++i) {
    const uint32_t length = searches.ends[i] - searches.begins[i];
    longest = HWY_MAX(longest, length);
    long_searches += length > 16;
  }
  if (long_searches > searches.count / 2) {
    Descend<Key>(levels, TopLevel(longest), searches);
  } else if (long_searches > 0) {
    DescendLong<Key>(levels, TopLevel(longest), searches);
  }
  const auto* tail = static_cast<const Key*>(levels.tail[0].data);
  Step(0, searches, [keys, tail, tail_begin = levels.tail_begin](uint32_t first) {
    return first < tail_begin ? keys + first : tail + (first - tail_begin);
  });
}

// Narrows each search to the keys that have its target's leading bits.
void ConsultDirectory(const SortedSearch::Levels& levels, const uint64_t* HWY_RESTRICT targets,
                      Searches& searches) {
  const size_t count = searches.count;
  const uint64_t least = levels.least, last = levels.directory.size() - 2;
  const uint64_t shift = levels.shift;
  uint32_t entries[kBlockRows], firsts[kBlockRows], lasts[kBlockRows];
  for (size_t i = 0; i < count; ++i)
    entries[i] = HWY_MIN((HWY_MAX(targets[i], least) - least) >> shift, last);
  const uint32_t* directory = levels.directory.data();
  for (size_t i = 0; i < count; ++i) {
    firsts[i] = directory[entries[i]];
    lasts[i] = directory[entries[i] + 1];
  }
  uint32_t* HWY_RESTRICT begins = searches.begins;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t begin = begins[i], end = searches.ends[i];
    begins[i] = HWY_MIN(HWY_MAX(firsts[i], begin), end);
    searches.ends[i] = HWY_MIN(HWY_MAX(lasts[i], begin), end);
  }
}

void SkipUpTo(KeyView keys, const SortedSearch::Levels& levels, bool descending, size_t count,
              const uint64_t* HWY_RESTRICT targets, uint32_t* begins, const uint32_t* ends) {
  Searches searches;
  searches.count = count;
  searches.begins = begins;
  std::copy_n(ends, count, searches.ends);
  const uint64_t flip = descending ? UINT64_MAX : 0;
  for (size_t i = 0; i < count; ++i) {
    searches.lows[i] = (targets[i] & flip) - keys.shift;
    searches.widths[i] = targets[i] ^ flip;
  }
  if (!levels.directory.empty()) ConsultDirectory(levels, targets, searches);
  if (keys.stored.wide) {
    Search(static_cast<const uint64_t*>(keys.stored.data), levels, searches);
  } else {
    Search(static_cast<const uint32_t*>(keys.stored.data), levels, searches);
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
constexpr size_t kTriedNearEnds = 16;
constexpr size_t kPrefetchedEnds = 24;
// A shorter array has too few levels for a directory to save any.
constexpr size_t kLeastDirectoryKeys = 8192;
constexpr size_t kKeysPerDirectoryEntry = 3;
// The directory spans all but this share of the keys at either end, so that outliers do not stretch it.
constexpr size_t kKeysPerOutlier = 1024;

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
      parallel_ranges(size, kLightGrain, [=](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) samples[i] = below[kStepKeys * (i + 1) - 1];
      });
      below = samples;
    }
  });
  if (order_ == Order::ascending_throughout && size_ >= kLeastDirectoryKeys) build_directory(*levels);
  return levels;
}

void SortedSearch::build_directory(Levels& levels) const {
  const size_t outliers = size_ / kKeysPerOutlier;
  const uint64_t least = levels.least = keys_[outliers], span = keys_[size_ - 1 - outliers] - least;
  const int shift = levels.shift = std::bit_width(span / (2 * size_ / kKeysPerDirectoryEntry));
  const size_t entries = (span >> shift) + 1;
  levels.directory = Buffer<uint32_t>(entries + 1);
  const auto entry_of = [=](uint64_t key) {
    return std::min<size_t>((std::max(key, least) - least) >> shift, entries - 1);
  };
  uint32_t* directory = levels.directory.data();
  directory[0] = 0;
  // Each key notes that the next entry starts after it. An entry that none precedes starts with the one
  // before.
  parallel_ranges(entries, kLightGrain, [&](size_t first, size_t end) {
    const auto start_of = [&](size_t entry) {
      return first_failing(0, size_, [&](size_t at) { return entry_of(keys_[at]) < entry; });
    };
    const size_t begin = start_of(first), stop = start_of(end);
    std::fill(directory + first + 1, directory + end + 1, begin);
    keys_.stored.visit([=, key_shift = keys_.shift](const auto* stored) {
      for (size_t at = begin; at < stop; ++at) directory[entry_of(stored[at] + key_shift) + 1] = at + 1;
    });
    uint32_t start = begin;
    for (size_t entry = first + 1; entry <= end; ++entry)
      directory[entry] = start = std::max(start, directory[entry]);
  });
}

void SortedSearch::skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions,
                              const uint32_t* ends) const {
  const auto is_early = [&](size_t searched) { return searched * kKeysPerBinarySearch < size_; };
  const bool descending = order_ == Order::descending_in_stretches;
  // A full block is seldom the last.
  if (count < kBlockRows && is_early(searched_) && is_early(searched_ += count)) {
    for (size_t i = 0; i < count; ++i) {
      positions[i] = first_failing(positions[i], ends[i], [&](size_t at) {
        return descending ? keys_[at] >= targets[i] : keys_[at] <= targets[i];
      });
    }
    return;
  }
  const auto levels = levels_.get([&] {
    searched_ = size_;
    return build_levels();
  });
  HWY_DYNAMIC_DISPATCH(SkipUpTo)(keys_, *levels, descending, count, targets, positions, ends);
}

void SortedSearch::skip_nearly_to_ends(size_t count, const uint64_t* targets, uint32_t* positions,
                                       const uint32_t* ends) const {
  uint32_t far[kBlockRows];
  size_t far_count = 0;
  // Settles the searches [begin, end) that end within one key of their ends, and notes the others.
  const auto look_at_ends = [&](size_t begin, size_t end) {
    keys_.stored.visit([&, shift = keys_.shift](const auto* stored) {
      for (size_t i = begin; i < end; ++i) {
        __builtin_prefetch(stored + ends[std::min(i + kPrefetchedEnds, count - 1)] - 1);
        const uint32_t length = ends[i] - positions[i];
        const uint32_t last = ends[i] - (ends[i] > 0), before_last = last - (last > 0);
        const bool is_near = (length <= 1) | (stored[before_last] + shift <= targets[i]);
        const uint32_t near = ends[i] - ((length > 0) & (stored[last] + shift > targets[i]));
        // Masked, since the compiler would branch on it.
        const uint32_t take_near = -uint32_t{is_near};
        positions[i] = (near & take_near) | (positions[i] & ~take_near);
        far[far_count] = i;
        far_count += !is_near;
      }
    });
  };
  const size_t tried = std::min(count, kTriedNearEnds);
  if (size_ > 0) look_at_ends(0, tried);
  if (size_ == 0 || far_count > tried / 4) return skip_up_to(count, targets, positions, ends);
  look_at_ends(tried, count);

  uint64_t far_targets[kBlockRows];
  uint32_t far_positions[kBlockRows], far_ends[kBlockRows];
  for (size_t k = 0; k < far_count; ++k) {
    far_targets[k] = targets[far[k]];
    far_positions[k] = positions[far[k]];
    far_ends[k] = ends[far[k]];
  }
  if (far_count > 0) skip_up_to(far_count, far_targets, far_positions, far_ends);
  for (size_t k = 0; k < far_count; ++k) positions[far[k]] = far_positions[k];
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
