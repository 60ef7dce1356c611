// The vector loops of SlotTable. Four slots make a bucket, which is one cache line. A search starts at the
// key's home slot, goes round that bucket, and then round each next one, until it meets the key or an empty
// slot. Most end at once, which is tested for many keys at a time. For the others, one comparison tests a
// whole bucket. So a lookup seldom reads a second line, and seldom branches.
#pragma once

#include "kernels/slot_table.hpp"

namespace condjoin {

inline constexpr size_t kBucketSlots = 4;

// A 32-bit hash is scaled to the table by a multiplication in place of a division (Lemire's range reduction),
// so the size need not be a power of two, and homes rise with the hash.
inline uint32_t home_slot(SlotKey key, uint32_t slots) {
  const uint64_t word = key.low + key.high * 0x9E3779B97F4A7C15;
  const uint64_t mixed = (word ^ (word >> 32)) * 0xC3A5C8FF97CB3127;
  const uint64_t hash = ((mixed ^ (mixed >> 29)) * 0xD6E8FEB86659FD93) >> 32;
  return (hash * slots) >> 32;
}
void find_homes(std::span<const SlotKey> keys, uint32_t slots, uint32_t* homes);

inline uint32_t round_bucket(uint32_t slot, uint32_t steps) {
  return slot / kBucketSlots * kBucketSlots + (slot + steps) % kBucketSlots;
}
inline uint32_t in_next_bucket(uint32_t slot, size_t slots) {
  return slot + kBucketSlots < slots ? slot + kBucketSlots : slot % kBucketSlots;
}

// For at most SlotTable::kBatch keys: the id in the first slot that has the same key, or kAbsentId. Returns
// whether any key is a digest.
bool find_in_buckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* ids);

// Keys to be inserted. The arrays are by key.
struct Insertion {
  const SlotKey* keys;
  // Where the search goes on: the home slot, or the same one in a later bucket.
  const uint32_t* homes;
  // Key i gets the id first_id + i if it is new.
  uint32_t first_id;
  uint32_t* ids;
  uint32_t* places;
};

// Finds or adds the keys `which`, in that order, each in one bucket. Those whose bucket is full are moved to
// the front, and their number is returned.
size_t insert_in_buckets(Slot* slots, const Insertion& insertion, std::span<Row> which);

}  // namespace condjoin
