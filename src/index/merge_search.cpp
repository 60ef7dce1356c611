#include "index/merge_search.hpp"

#include "keys/key_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/merge_search.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kTargetsAtOnce = 8;
constexpr size_t kKeysAtOnce = 16;

// A merge without branches on single keys: 8 targets are compared with each of the next 16 keys, and each
// counts those that it passes. Both arrays ascend, and are padded: the keys with 16 that no target passes,
// and the targets to a multiple of 8 with their last.
void MergeAscending(const uint64_t* HWY_RESTRICT keys, const uint64_t* HWY_RESTRICT targets, size_t count,
                    uint32_t before, uint32_t* HWY_RESTRICT counts) {
  const hn::CappedTag<uint64_t, kTargetsAtOnce> tag;
  const size_t lanes = hn::Lanes(tag);
  HWY_ALIGN uint64_t passed[kBlockRows + kTargetsAtOnce];
  size_t position = 0;
  for (size_t i = 0; i < count; i += lanes) {
    const auto some = hn::LoadU(tag, targets + i);
    auto total = hn::Set(tag, position);
    for (size_t moved = kKeysAtOnce; moved == kKeysAtOnce; position += moved) {
      // Each lane starts as if it passed all, and a comparison's mask is -1 where it does not.
      auto in_round = hn::Set(tag, kKeysAtOnce);
      HWY_UNROLL(16)
      for (size_t k = 0; k < kKeysAtOnce; ++k)
        in_round = hn::Add(in_round, hn::VecFromMask(tag, hn::Gt(hn::Set(tag, keys[position + k]), some)));
      total = hn::Add(total, in_round);
      moved = kKeysAtOnce - std::popcount(Outside<kKeysAtOnce>(keys + position, 0, targets[i + lanes - 1]));
    }
    hn::Store(total, tag, passed + i);
  }
  for (size_t i = 0; i < count; ++i) counts[i] = before + static_cast<uint32_t>(passed[i]);
}

// Every target is compared with every key.
void CountPassedKeys(const uint64_t* HWY_RESTRICT keys, size_t size, const uint64_t* HWY_RESTRICT targets,
                     size_t count, uint32_t* HWY_RESTRICT counts) {
  const hn::CappedTag<uint64_t, kTargetsAtOnce> tag;
  const size_t lanes = hn::Lanes(tag);
  HWY_ALIGN uint64_t passed[kBlockRows];
  size_t i = 0;
  // Two vectors at a time, since the loop over the keys is short.
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    const auto first = hn::LoadU(tag, targets + i), second = hn::LoadU(tag, targets + i + lanes);
    auto first_total = hn::Set(tag, size), second_total = first_total;
    for (size_t k = 0; k < size; ++k) {
      const auto key = hn::Set(tag, keys[k]);
      first_total = hn::Add(first_total, hn::VecFromMask(tag, hn::Gt(key, first)));
      second_total = hn::Add(second_total, hn::VecFromMask(tag, hn::Gt(key, second)));
    }
    hn::Store(first_total, tag, passed + i);
    hn::Store(second_total, tag, passed + i + lanes);
  }
  for (; i < count; ++i) passed[i] = std::upper_bound(keys, keys + size, targets[i]) - keys;
  for (i = 0; i < count; ++i) counts[i] = static_cast<uint32_t>(passed[i]);
}

void CopyKeys(KeyView keys, size_t begin, size_t count, uint64_t* HWY_RESTRICT out) {
  if (keys.stored.wide) {
    const uint64_t* HWY_RESTRICT stored = static_cast<const uint64_t*>(keys.stored.data) + begin;
    for (size_t i = 0; i < count; ++i) out[i] = stored[i] + keys.shift;
  } else {
    const uint32_t* HWY_RESTRICT stored = static_cast<const uint32_t*>(keys.stored.data) + begin;
    for (size_t i = 0; i < count; ++i) out[i] = stored[i];
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(MergeAscending);
HWY_EXPORT(CountPassedKeys);
HWY_EXPORT(CopyKeys);

namespace {

constexpr size_t kMostKeysCounted = 24;
constexpr size_t kLeastMergedTargets = 64;
// Where the keys lie more densely than this, searching costs less than reading them all.
constexpr size_t kMostKeysPerTarget = 6;
constexpr size_t kTargetsPerLateOne = 8;
constexpr size_t kStride = 64;
constexpr size_t kPadding = 16;

// The number of keys at or below `target`, in time that grows with the logarithm of its distance from
// `guess`.
size_t gallop(KeyView keys, size_t size, uint64_t target, size_t guess) {
  size_t begin = std::min(guess, size), end = begin;
  for (size_t step = 1; begin > 0 && keys[begin - 1] > target; step *= 2) {
    end = begin - 1;
    begin -= std::min(step, begin);
  }
  for (size_t step = 1; end < size && keys[end] <= target; step *= 2) {
    begin = end + 1;
    end = std::min(end + step, size);
  }
  return first_failing(begin, end, [&](size_t at) { return keys[at] <= target; });
}

// `targets` ascend, and have room for padding.
bool merge_ascending(KeyView keys, size_t size, uint64_t* targets, size_t count, uint32_t& cursor,
                     uint32_t* counts) {
  const uint64_t last = targets[count - 1];
  const size_t begin = gallop(keys, size, targets[0], cursor), most = kMostKeysPerTarget * count;
  size_t end = begin;
  while (end < size && keys[end] <= last) {
    if (end - begin >= most) return false;
    end = std::min(end + kStride, size);
  }
  // The copy stays in the first cache, and can be padded. No key is UINT64_MAX, and no live target either.
  uint64_t window[kMostKeysPerTarget * kBlockRows + kStride + kPadding];
  HWY_DYNAMIC_DISPATCH(CopyKeys)(keys, begin, end - begin, window);
  std::fill_n(window + (end - begin), kPadding, UINT64_MAX);
  std::fill_n(targets + count, kPadding, last);
  HWY_DYNAMIC_DISPATCH(MergeAscending)(window, targets, count, begin, counts);
  cursor = counts[count - 1];
  return true;
}

// A target that is lower than one before it is merged as that one, and then searched for on its own.
bool merge_nearly_ascending(KeyView keys, size_t size, std::span<const uint64_t> targets,
                            const uint32_t* groups, uint32_t& cursor, uint32_t* counts) {
  const size_t count = targets.size();
  const size_t first_live =
      std::find_if(groups, groups + count, [](uint32_t group) { return group != kNoGroup; }) - groups;
  if (first_live == count) return false;
  uint64_t raised[kBlockRows + kPadding], highest = targets[first_live];
  uint32_t late[kBlockRows];
  size_t late_count = 0;
  for (size_t i = 0; i < count; ++i) {
    const bool live = groups[i] != kNoGroup;
    late[late_count] = i;
    late_count += live & (targets[i] < highest);
    highest = std::max(highest, live ? targets[i] : 0);
    raised[i] = highest;
  }
  if (late_count * kTargetsPerLateOne > count || !merge_ascending(keys, size, raised, count, cursor, counts))
    return false;
  for (const uint32_t i : std::span(late, late_count)) counts[i] = gallop(keys, size, targets[i], counts[i]);
  return true;
}

}  // namespace

bool count_by_merging(KeyView keys, size_t size, std::span<const uint64_t> targets, const uint32_t* groups,
                      uint32_t& cursor, uint32_t* counts) {
  const size_t count = targets.size();
  uint64_t copied[kBlockRows + kPadding];
  if (size <= kMostKeysCounted) {
    HWY_DYNAMIC_DISPATCH(CopyKeys)(keys, 0, size, copied);
    HWY_DYNAMIC_DISPATCH(CountPassedKeys)(copied, size, targets.data(), count, counts);
    return true;
  }
  if (count < kLeastMergedTargets) return false;
  const size_t falls = count_falls({targets.data(), true}, 0, count);
  if (falls == 0 && groups[0] != kNoGroup && groups[count - 1] != kNoGroup) {
    std::ranges::copy(targets, copied);
    return merge_ascending(keys, size, copied, count, cursor, counts);
  }
  if (falls * kTargetsPerLateOne <= 2 * count)
    return merge_nearly_ascending(keys, size, targets, groups, cursor, counts);
  if ((count - falls) * kTargetsPerLateOne > 2 * count) return false;

  uint32_t reversed_groups[kBlockRows];
  std::ranges::reverse_copy(targets, copied);
  std::reverse_copy(groups, groups + count, reversed_groups);
  if (!merge_nearly_ascending(keys, size, {copied, count}, reversed_groups, cursor, counts)) return false;
  std::reverse(counts, counts + count);
  cursor = counts[count - 1];
  return true;
}

}  // namespace condjoin
#endif
