// The hash table under TextTable and IntegerTable: 96-bit keys to dense ids, in order of first appearance.
// It is written here because it takes rows in batches, so that their cache misses overlap, and all threads
// build it.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The ids of a value that the table does not hold, and of a null.
inline constexpr uint32_t kAbsentId = UINT32_MAX;
inline constexpr uint32_t kNullId = UINT32_MAX - 1;

// A whole value or, for one that does not fit, its digest. The top byte of `high` tells which: a short text's
// length, 0 for an integer, or one of the tags.
struct SlotKey {
  static constexpr uint32_t kDigestTag = 0xFF000000;
  static constexpr uint32_t kNullTag = 0xFE000000;

  uint64_t low;
  uint32_t high;

  bool is_digest() const { return high >= kDigestTag; }
  bool operator==(const SlotKey&) const = default;
};

// Both halves of the 128-bit product, so every bit of the result depends on every bit of the factors.
inline uint64_t folded_product(uint64_t a, uint64_t b) {
  const UInt128 product = UInt128{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Rows to insert or to look up.
class KeySource {
 public:
  virtual ~KeySource() = default;
  virtual void read(size_t begin, size_t count, SlotKey* keys) const = 0;
  // Whether `row` equals the table's row `stored`. Asked only where their digests are equal.
  virtual bool same(size_t /*row*/, Row /*stored*/) const { return true; }
  // Starts fetching what `same` will read of these rows.
  virtual void prefetch(std::span<const Row> /*stored*/) const {}
};

// Open addressing with linear probing, at most half full. A key and its id share 16 bytes, so most lookups
// read one cache line.
class SlotTable {
 public:
  SlotTable() = default;
  // `ids`, unless null, gets each row's id. Takes 36 bytes or more a distinct key, and nothing for a repeat.
  SlotTable(const KeySource& source, size_t rows, uint32_t* ids);

  size_t size() const { return size_; }
  Row first_row(uint32_t id) const { return first_rows_[id]; }
  // Each row's id, kAbsentId or kNullId. Thread-safe.
  void find(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const;

 private:
  static constexpr size_t kBatch = 256;
  struct Slot {
    uint64_t low;
    uint32_t high;
    uint32_t id;
  };

  // Where the search for a key starts. A 32-bit hash is scaled to the table by a multiplication in place of a
  // division (Lemire's range reduction), so the size need not be a power of two, and homes rise with the
  // hash.
  uint32_t home(SlotKey key) const {
    const uint64_t mixed = folded_product(key.low ^ 0xC3A5C8FF97CB3127, key.high ^ 0x9E3779B97F4A7C15);
    const uint64_t hash = (mixed * 0xD6E8FEB86659FD93) >> 32;
    return (hash * slots_.size()) >> 32;
  }
  uint32_t after(uint32_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }
  // Whether the slot holds `row` or is empty.
  bool ends_search(const KeySource& source, size_t row, SlotKey key, uint32_t slot) const {
    const Slot& held = slots_[slot];
    return held.id == kAbsentId || (key == SlotKey{held.low, held.high} &&
                                    (!key.is_digest() || source.same(row, first_rows_[held.id])));
  }
  // The slot that holds `row`, or the empty one where it belongs.
  uint32_t locate(const KeySource& source, size_t row, SlotKey key, uint32_t slot) const {
    while (!ends_search(source, row, key, slot)) slot = after(slot);
    return slot;
  }
  void find_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const;
  void insert_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids, bool only_absent);
  void insert_together(const KeySource& source, size_t begin, size_t count, uint32_t* ids);
  void make_room(size_t rows_done, size_t rows, size_t more);
  void rehash(size_t keys);

  Buffer<Slot> slots_;
  Buffer<Row> first_rows_;
  size_t size_ = 0;
  size_t room_ = 0;  // the keys that fit before the next rehash
};

}  // namespace condjoin
