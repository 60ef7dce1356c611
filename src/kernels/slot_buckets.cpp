#include "kernels/slot_buckets.hpp"

#include "base/block.hpp"
#include "kernels/fetch.hpp"
#include "kernels/row_mask.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/slot_buckets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 80;
constexpr size_t kSlotWords = sizeof(Slot) / sizeof(uint32_t);
constexpr size_t kBucketWords = kBucketSlots * kSlotWords;

// How many steps round its bucket from `slot` the first slot lies that holds `key` or is empty, or else
// kBucketSlots.
HWY_INLINE size_t StepsToStop(const Slot* slots, uint32_t slot, const SlotKey& key) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  for (size_t steps = 0; steps < kBucketSlots; ++steps) {
    const Slot& held = slots[round_bucket(slot, steps)];
    if (held.id == kAbsentId || SlotKey{held.low, held.high} == key) return steps;
  }
  return kBucketSlots;
#else
  // Each slot is compared, word by word, with the key followed by kAbsentId, which is all ones.
  const hn::CappedTag<uint32_t, kBucketWords> tag;
  alignas(16) static constexpr uint32_t kIdWord[kSlotWords] = {0, 0, 0, kAbsentId};
  const auto wanted =
      hn::Or(hn::LoadDup128(tag, reinterpret_cast<const uint32_t*>(&key)), hn::LoadDup128(tag, kIdWord));
  const auto* bucket = reinterpret_cast<const uint32_t*>(slots + slot / kBucketSlots * kBucketSlots);
  uint32_t equal = 0;
  for (size_t word = 0; word < kBucketWords; word += hn::Lanes(tag))
    equal |= MaskBits(tag, hn::Eq(hn::Load(tag, bucket + word), wanted)) << word;
  constexpr uint32_t kFirstWords = 0x1111;
  const uint32_t same_key = equal & equal >> 1 & equal >> 2, empty = equal >> 3;
  const auto stops = static_cast<uint16_t>((same_key | empty) & kFirstWords);
  return std::countr_zero(std::rotr(stops, static_cast<int>(slot * kSlotWords))) / kSlotWords;
#endif
}

void FindHomes(std::span<const SlotKey> keys, uint32_t slots, uint32_t* HWY_RESTRICT homes) {
  for (size_t i = 0; i < keys.size(); ++i) homes[i] = home_slot(keys[i], slots);
}

bool FindInBuckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* HWY_RESTRICT ids) {
  const size_t size = slots.size(), count = keys.size();
  alignas(64) uint32_t homes[SlotTable::kBatch], goes_on[SlotTable::kBatch];
  FindHomes(keys, size, homes);
  // Each home slot as two words, of which the second is its `high` and its id.
  alignas(64) SlotKey held[SlotTable::kBatch];
  fetch(slots.data(), size, {homes, count}, held);
  uint64_t tags = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t id = held[i].high >> 32;
    const uint64_t difference = (held[i].low ^ keys[i].low) | ((held[i].high ^ keys[i].high) & UINT32_MAX);
    ids[i] = id;
    goes_on[i] = (difference != 0) & (id != kAbsentId);
    tags |= keys[i].high + (UINT32_MAX - SlotKey::kDigestTag + 1);  // carries if it is a digest
  }

  // A full bucket sends the search on to the next, in a later pass, so that nothing waits for that line.
  uint32_t unsettled[SlotTable::kBatch + kListSlack];
  for (size_t left = ListOver(goes_on, count, 0, unsettled); left > 0;) {
    for (const uint32_t i : std::span(unsettled, std::exchange(left, 0))) {
      const size_t steps = StepsToStop(slots.data(), homes[i], keys[i]);
      ids[i] = slots[round_bucket(homes[i], steps)].id;
      unsettled[left] = i;
      left += steps == kBucketSlots;
    }
    for (const uint32_t i : std::span(unsettled, left)) {
      homes[i] = in_next_bucket(homes[i], size);
      __builtin_prefetch(&slots[homes[i]]);
    }
  }
  return tags > UINT32_MAX;
}

// One bucket for each key. Returns how many found theirs full, which are moved to the front of `which`.
size_t InsertInBuckets(Slot* slots, const Insertion insertion, std::span<Row> which) {
  size_t left = 0;
  for (size_t at = 0; at < which.size(); ++at) {
    __builtin_prefetch(slots + insertion.homes[which[std::min(at + kPrefetchAhead, which.size() - 1)]], 1);
    const Row i = which[at];
    const SlotKey& key = insertion.keys[i];
    const size_t steps = StepsToStop(slots, insertion.homes[i], key);
    if (HWY_UNLIKELY(steps == kBucketSlots)) {
      which[left++] = i;
      continue;
    }
    const uint32_t place = round_bucket(insertion.homes[i], steps);
    // New and known keys come at random, so the slot is written either way.
    const uint32_t held = slots[place].id, is_new = -uint32_t{held == kAbsentId};
    const uint32_t id = (held & ~is_new) | ((insertion.first_id + i) & is_new);
    slots[place] = Slot::of(key, id);
    insertion.ids[i] = id;
    insertion.places[i] = place;
  }
  return left;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(FindHomes);
HWY_EXPORT(FindInBuckets);
HWY_EXPORT(InsertInBuckets);

void find_homes(std::span<const SlotKey> keys, uint32_t slots, uint32_t* homes) {
  HWY_DYNAMIC_DISPATCH(FindHomes)(keys, slots, homes);
}

bool find_in_buckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* ids) {
  return HWY_DYNAMIC_DISPATCH(FindInBuckets)(slots, keys, ids);
}

size_t insert_in_buckets(Slot* slots, const Insertion& insertion, std::span<Row> which) {
  return HWY_DYNAMIC_DISPATCH(InsertInBuckets)(slots, insertion, which);
}

}  // namespace condjoin
#endif
