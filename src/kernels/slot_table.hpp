// The hash table under TextTable and IntegerTable: 96-bit keys to dense ids, in order of first appearance.
// It is written here because it takes rows in batches, so that their cache misses overlap, and all threads
// build it.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The ids of a value that the table does not hold, and of a null.
inline constexpr uint32_t kAbsentId = UINT32_MAX;
inline constexpr uint32_t kNullId = UINT32_MAX - 1;

// A whole value or, for one that does not fit, its digest. The last byte of `high` tells which: a short
// text's length, 0 for an integer, or one of the tags.
struct alignas(16) SlotKey {
  static constexpr uint32_t kDigestTag = 0xFF000000;
  static constexpr uint32_t kNullTag = 0xFE000000;

  uint64_t low;
  uint64_t high;  // below 2^32, but a whole word, so that loops over keys are vectorised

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
  virtual bool has_digests() const { return false; }
  // Whether `row` equals the table's row `stored`. Asked only where their digests are equal.
  virtual bool same(size_t /*row*/, Row /*stored*/) const { return true; }
  // `same` for up to SlotTable::kBatch rows, which count from `first`. Moves those that differ from their
  // stored row to the front, and returns how many they are.
  virtual size_t keep_different(size_t first, std::span<Row> rows, const Row* stored) const;
};

struct Slot {
  uint64_t low;
  uint32_t high;
  uint32_t id;

  static Slot of(SlotKey key, uint32_t id) { return {key.low, static_cast<uint32_t>(key.high), id}; }
};

// Open addressing in buckets (see slot_buckets.hpp), at most half full.
class SlotTable {
 public:
  SlotTable() = default;
  // `ids`, unless null, gets each row's id. Takes 36 bytes or more a distinct key, and nothing for a repeat.
  SlotTable(const KeySource& source, size_t rows, uint32_t* ids);

  size_t size() const { return size_; }
  Row first_row(uint32_t id) const { return first_rows_[id]; }
  // Each row's id, kAbsentId or kNullId. Thread-safe.
  void find(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const;

  static constexpr size_t kBatch = 512;

 private:
  class Round;

  // The first slot in the key's order of search that is empty or passes the test.
  template <class Test>
  uint32_t first_stop(SlotKey key, const Test& stops_at) const;
  // The slot that holds `row`, or the empty one where it belongs. Slow, and never fooled by a digest.
  uint32_t locate(const KeySource& source, size_t row, SlotKey key) const;
  void find_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const;
  void insert(const KeySource& source, size_t begin, size_t count, uint32_t* ids);
  void make_room(size_t rows_done, size_t rows, size_t more, bool come_steadily);
  void rehash(size_t keys);

  Buffer<Slot> slots_;
  Buffer<Row> first_rows_;
  size_t size_ = 0;
  size_t room_ = 0;  // the keys that fit before the next rehash
};

}  // namespace condjoin
