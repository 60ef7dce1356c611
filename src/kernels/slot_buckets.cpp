#include "kernels/slot_buckets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/slot_buckets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 32;
constexpr size_t kSlotWords = sizeof(Slot) / sizeof(uint32_t);
constexpr size_t kBucketWords = kBucketSlots * kSlotWords;

// The first slot of the bucket that holds `key` or is empty, or else kBucketSlots or more.
HWY_INLINE size_t FirstStop(const Slot* bucket, const SlotKey& key) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  size_t slot = 0;
  while (slot < kBucketSlots && bucket[slot].id != kAbsentId &&
         (bucket[slot].low != key.low || bucket[slot].high != key.high))
    ++slot;
  return slot;
#else
  namespace hn = hwy::HWY_NAMESPACE;
  // Each slot is compared, word by word, with the key followed by kAbsentId, which is all ones.
  const hn::CappedTag<uint32_t, kBucketWords> tag;
  alignas(16) static constexpr uint32_t kIdWord[kSlotWords] = {0, 0, 0, kAbsentId};
  const auto wanted =
      hn::Or(hn::LoadDup128(tag, reinterpret_cast<const uint32_t*>(&key)), hn::LoadDup128(tag, kIdWord));
  uint32_t equal = 0;
  for (size_t word = 0; word < kBucketWords; word += hn::Lanes(tag))
    equal |= MaskBits(tag, hn::Eq(hn::Load(tag, reinterpret_cast<const uint32_t*>(bucket) + word), wanted))
             << word;
  constexpr uint32_t kFirstWords = 0x1111;
  const uint32_t same_key = equal & equal >> 1 & equal >> 2, empty = equal >> 3;
  return std::countr_zero(((same_key | empty) & kFirstWords) | 1 << kBucketWords) / kSlotWords;
#endif
}

void FindInBuckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* HWY_RESTRICT ids) {
  const size_t size = slots.size(), count = keys.size();
  const bool cached = size <= SlotTable::kCachedSlots;
  uint32_t homes[SlotTable::kBatch];
  for (size_t i = 0; i < count; ++i) {
    homes[i] = home_slot(keys[i], size);
    if (!cached) __builtin_prefetch(&slots[homes[i]]);
  }
  // A full bucket sends the search on to the next, in a later pass, so that nothing waits for that line.
  uint16_t unsettled[SlotTable::kBatch];
  size_t unsettled_count = 0;
  const auto look = [&](size_t i) HWY_ATTR {
    const Slot* bucket = &slots[homes[i]];
    const size_t stop = FirstStop(bucket, keys[i]);
    ids[i] = bucket[stop % kBucketSlots].id;
    unsettled[unsettled_count] = i;
    unsettled_count += stop >= kBucketSlots;
  };
  for (size_t i = 0; i < count; ++i) look(i);
  while (unsettled_count > 0) {
    const std::span<const uint16_t> again(unsettled, std::exchange(unsettled_count, 0));
    for (const size_t i : again) {
      homes[i] = homes[i] + kBucketSlots == size ? 0 : homes[i] + kBucketSlots;
      __builtin_prefetch(&slots[homes[i]]);
    }
    for (const size_t i : again) look(i);
  }
}

void InsertInBuckets(Slot* slots, uint32_t end, const Insertion insertion, std::span<const Row> which,
                     std::vector<Row>& waiting) {
  for (size_t at = 0; at < which.size(); ++at) {
    __builtin_prefetch(slots + insertion.homes[which[std::min(at + kPrefetchAhead, which.size() - 1)]], 1);
    const Row i = which[at];
    const SlotKey& key = insertion.keys[i];
    uint32_t place = insertion.homes[i];
    size_t stop = FirstStop(slots + place, key);
    while (stop >= kBucketSlots && (place += kBucketSlots) < end) stop = FirstStop(slots + place, key);
    if (HWY_UNLIKELY(stop >= kBucketSlots)) {
      waiting.push_back(i);
      continue;
    }
    place += stop;
    // New and known keys come at random, so the slot is written either way.
    const uint32_t held = slots[place].id, is_new = -uint32_t{held == kAbsentId};
    const uint32_t id = (held & ~is_new) | ((insertion.first_id + i) & is_new);
    slots[place] = {key.low, key.high, id};
    insertion.ids[i] = id;
    insertion.places[i] = place;
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(FindInBuckets);
HWY_EXPORT(InsertInBuckets);

void find_in_buckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* ids) {
  HWY_DYNAMIC_DISPATCH(FindInBuckets)(slots, keys, ids);
}

void insert_in_buckets(Slot* slots, uint32_t end, const Insertion& insertion, std::span<const Row> which,
                       std::vector<Row>& waiting) {
  HWY_DYNAMIC_DISPATCH(InsertInBuckets)(slots, end, insertion, which, waiting);
}

}  // namespace condjoin
#endif
