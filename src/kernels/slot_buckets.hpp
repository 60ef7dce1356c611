// The vector loops of SlotTable. Four slots make a bucket, which is one cache line, and one comparison tests
// them all for a key and for being empty. So a lookup seldom reads a second line, and seldom branches.
#pragma once

#include "kernels/slot_table.hpp"

namespace condjoin {

inline constexpr size_t kBucketSlots = 4;

// The first slot of the bucket where the search for a key starts. A 32-bit hash is scaled to the table by a
// multiplication in place of a division (Lemire's range reduction), so the size need not be a power of two,
// and homes rise with the hash.
inline uint32_t home_slot(SlotKey key, size_t slots) {
  const uint64_t mixed = folded_product(key.low ^ 0xC3A5C8FF97CB3127, key.high ^ 0x9E3779B97F4A7C15);
  const uint64_t hash = (mixed * 0xD6E8FEB86659FD93) >> 32;
  return ((hash * (slots / kBucketSlots)) >> 32) * kBucketSlots;
}

// For at most SlotTable::kBatch keys: the id in the first slot that has the same key, or kAbsentId.
void find_in_buckets(std::span<const Slot> slots, std::span<const SlotKey> keys, uint32_t* ids);

// Keys to be inserted. The arrays are by key.
struct Insertion {
  const SlotKey* keys;
  const uint32_t* homes;
  // Key i gets the id first_id + i if it is new.
  uint32_t first_id;
  uint32_t* ids;
  uint32_t* places;
};

// Finds or adds the keys `which`, in that order. Those that would pass the slot `end` are appended to
// `waiting`.
void insert_in_buckets(Slot* slots, uint32_t end, const Insertion& insertion, std::span<const Row> which,
                       std::vector<Row>& waiting);

}  // namespace condjoin
