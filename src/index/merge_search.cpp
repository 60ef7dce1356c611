#include "index/merge_search.hpp"

#include "keys/key_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/merge_search.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

using Targets = hn::CappedTag<uint64_t, 8>;
constexpr size_t kKeysAtOnce = 16;
// Where the keys lie more densely than this, searching costs less than reading them all.
constexpr size_t kMostKeysPerTarget = 6;
constexpr size_t kCopiedAtOnce = 64;

// Takes one off each lane whose target is below the key.
HWY_INLINE hn::Vec<Targets> UncountAbove(hn::Vec<Targets> counts, uint64_t key, hn::Vec<Targets> targets) {
  const Targets tag;
  return hn::IfThenElse(hn::Gt(hn::Set(tag, key), targets), hn::Sub(counts, hn::Set(tag, 1)), counts);
}

HWY_INLINE void StorePlaces(hn::Vec<Targets> places, uint32_t* out) {
  const hn::Rebind<uint32_t, Targets> narrow;
  hn::StoreU(hn::TruncateTo(narrow, places), narrow, out);
}

// A step of a merge without branches on single keys: a vector of targets is compared with each of the next 16
// keys, and each counts those that it passes. keys[0] is at position `first`, and `passed` moves past the
// last target.
HWY_INLINE void MergeStep(const uint64_t* keys, size_t first, size_t& passed, const uint64_t* targets,
                          uint32_t* places) {
  const Targets tag;
  const auto some = hn::LoadU(tag, targets);
  // Two sums, because each subtraction waits for the one before.
  auto even = hn::Set(tag, first + passed), odd = hn::Zero(tag);
  for (size_t moved = kKeysAtOnce; moved == kKeysAtOnce; passed += moved) {
    odd = hn::Add(odd, hn::Set(tag, kKeysAtOnce));
    HWY_UNROLL(8)
    for (size_t k = 0; k < kKeysAtOnce; k += 2) {
      even = UncountAbove(even, keys[passed + k], some);
      odd = UncountAbove(odd, keys[passed + k + 1], some);
    }
    moved = kKeysAtOnce - std::popcount(Outside<kKeysAtOnce>(keys + passed, 0, targets[hn::Lanes(tag) - 1]));
  }
  StorePlaces(hn::Add(even, odd), places);
}

HWY_INLINE void CopyKeys(KeyView keys, size_t begin, size_t count, uint64_t* HWY_RESTRICT out) {
  if (keys.stored.wide) {
    const uint64_t* HWY_RESTRICT stored = static_cast<const uint64_t*>(keys.stored.data) + begin;
    for (size_t i = 0; i < count; ++i) out[i] = stored[i] + keys.shift;
  } else {
    const uint32_t* HWY_RESTRICT stored = static_cast<const uint32_t*>(keys.stored.data) + begin;
    for (size_t i = 0; i < count; ++i) out[i] = stored[i];
  }
}

// The targets ascend, and pass every key before `among`. False if they lie among too many keys.
bool MergeAscending(AscendingKeys among, const uint64_t* targets, size_t count, uint32_t* places) {
  // The copy stays in the first cache, and can be padded with keys that no target passes.
  HWY_ALIGN uint64_t keys[kMostKeysPerTarget * kBlockRows + kCopiedAtOnce + kKeysAtOnce];
  size_t size = 0;
  while (among.begin + size < among.end && (size == 0 || keys[size - 1] <= targets[count - 1])) {
    if (size >= kMostKeysPerTarget * count) return false;
    const size_t more = std::min(kCopiedAtOnce, among.end - among.begin - size);
    CopyKeys(among.keys, among.begin + size, more, keys + size);
    size += more;
  }
  std::fill_n(keys + size, kKeysAtOnce, UINT64_MAX);

  // Each step waits for the one before, so the two halves are merged side by side.
  const size_t lanes = hn::Lanes(Targets()), half = count / (2 * lanes) * lanes;
  size_t lower = 0, upper = half == 0 ? 0 : std::upper_bound(keys, keys + size, targets[half - 1]) - keys;
  for (size_t i = 0; i < half; i += lanes) {
    MergeStep(keys, among.begin, lower, targets + i, places + i);
    MergeStep(keys, among.begin, upper, targets + half + i, places + half + i);
  }
  for (size_t i = 2 * half; i < count; ++i) {
    while (keys[upper] <= targets[i]) ++upper;
    places[i] = among.begin + upper;
  }
  return true;
}

// Every target is compared with every key, of which there are at most kCopiedAtOnce.
void CompareWithAll(AscendingKeys among, const uint64_t* targets, size_t count, uint32_t* places) {
  const Targets tag;
  const size_t lanes = hn::Lanes(tag), size = among.end - among.begin;
  uint64_t keys[kCopiedAtOnce];
  CopyKeys(among.keys, among.begin, size, keys);
  // Several vectors at a time, since the loop over the keys is short.
  size_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    const auto some = [&](size_t vector) HWY_ATTR { return hn::LoadU(tag, targets + i + vector * lanes); };
    auto first = hn::Set(tag, among.end), second = first, third = first, fourth = first;
    for (size_t k = 0; k < size; ++k) {
      first = UncountAbove(first, keys[k], some(0));
      second = UncountAbove(second, keys[k], some(1));
      third = UncountAbove(third, keys[k], some(2));
      fourth = UncountAbove(fourth, keys[k], some(3));
    }
    StorePlaces(first, places + i);
    StorePlaces(second, places + i + lanes);
    StorePlaces(third, places + i + 2 * lanes);
    StorePlaces(fourth, places + i + 3 * lanes);
  }
  for (; i < count; ++i) places[i] = among.begin + (std::upper_bound(keys, keys + size, targets[i]) - keys);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(MergeAscending);
HWY_EXPORT(CompareWithAll);

namespace {

constexpr size_t kMostKeysCompared = 24;
// The target of a row that matches nothing is 0, or at least this.
constexpr uint64_t kPastAllKeys = UINT64_MAX - 1;

// The place of one target, in time that grows with the logarithm of its distance from `guess`.
size_t gallop(AscendingKeys among, uint64_t target, size_t guess) {
  const KeyView& keys = among.keys;
  if (target >= keys[among.end - 1]) return among.end;
  if (target < keys[among.begin]) return among.begin;
  size_t begin = std::clamp(guess, among.begin, among.end), end = begin;
  for (size_t step = 1; begin > among.begin && keys[begin - 1] > target; step *= 2) {
    end = begin - 1;
    begin -= std::min(step, begin - among.begin);
  }
  for (size_t step = 1; end < among.end && keys[end] <= target; step *= 2) {
    begin = end + 1;
    end = std::min(end + step, among.end);
  }
  return first_failing(begin, end, [&](size_t at) { return keys[at] <= target; });
}

bool is_extreme(uint64_t target) { return target == 0 || target >= kPastAllKeys; }

bool merge_ascending(AscendingKeys among, std::span<const uint64_t> targets, uint32_t& cursor,
                     uint32_t* places) {
  among.begin = gallop(among, targets[0], cursor);
  if (!HWY_DYNAMIC_DISPATCH(MergeAscending)(among, targets.data(), targets.size(), places)) return false;
  cursor = places[targets.size() - 1];
  return true;
}

// A target that is lower than one before it, or extreme, is merged as that one, and then placed on its own.
bool merge_nearly_ascending(AscendingKeys among, std::span<const uint64_t> targets, uint32_t& cursor,
                            uint32_t* places) {
  const size_t count = targets.size();
  const auto first_usual = std::ranges::find_if_not(targets, is_extreme);
  if (first_usual == targets.end()) return false;
  uint64_t raised[kBlockRows], highest = *first_usual;
  alignas(64) uint32_t apart[kBlockRows];
  size_t apart_count = 0, extremes = 0;
  for (size_t i = 0; i < count; ++i) {
    extremes += is_extreme(targets[i]);
    highest = std::max(highest, targets[i] < kPastAllKeys ? targets[i] : 0);
    raised[i] = highest;
    apart[apart_count] = i;
    apart_count += targets[i] != highest;
  }
  const size_t late = apart_count - extremes;
  if (late * kTargetsPerLateOne > count || !merge_ascending(among, {raised, count}, cursor, places))
    return false;
  for (const uint32_t i : std::span(apart, apart_count)) places[i] = gallop(among, targets[i], places[i]);
  return true;
}

}  // namespace

bool place_by_merging(AscendingKeys among, std::span<const uint64_t> targets, uint32_t& cursor,
                      uint32_t* places) {
  const size_t count = targets.size();
  if (among.end - among.begin <= kMostKeysCompared) {
    HWY_DYNAMIC_DISPATCH(CompareWithAll)(among, targets.data(), count, places);
    return true;
  }
  if (count < kLeastMergedTargets) return false;
  const size_t falls = count_falls({targets.data(), true}, 0, count);
  if (falls == 0 && !is_extreme(targets.front()) && !is_extreme(targets.back()))
    return merge_ascending(among, targets, cursor, places);
  if (falls * kTargetsPerLateOne <= 2 * count) return merge_nearly_ascending(among, targets, cursor, places);
  if ((count - falls) * kTargetsPerLateOne > 2 * count) return false;

  alignas(64) uint64_t reversed[kBlockRows];
  std::ranges::reverse_copy(targets, reversed);
  if (!merge_nearly_ascending(among, {reversed, count}, cursor, places)) return false;
  std::reverse(places, places + count);
  cursor = places[count - 1];
  return true;
}

}  // namespace condjoin
#endif
