#include "kernels/slot_table.hpp"

#include "base/parallel.hpp"

namespace condjoin {
namespace {

// Keys that a new table has room for.
constexpr size_t kFirstRoom = 2048;
// Rows in a round. Each round is as long as all before it, within these bounds.
constexpr size_t kFirstRound = 4096;
constexpr size_t kLongestInsertRound = 65536;
constexpr size_t kLongestRound = size_t{1} << 20;
// A shorter round is inserted by one thread.
constexpr size_t kLeastParallelRound = 16384;
// New keys are rare once fewer than one row in this many brings one.
constexpr size_t kRowsPerRareKey = 8;
constexpr size_t kFindGrain = 8192;
// A table with fewer slots stays in the cache without prefetching.
constexpr size_t kCachedSlots = 16384;

}  // namespace

// Rows come in rounds. While new keys are common, all threads insert. Once they are rare, all threads look a
// round up, and one inserts its misses.
SlotTable::SlotTable(const KeySource& source, size_t rows, uint32_t* ids) {
  // Where no ids are wanted the rows are a list of members, and those seldom repeat.
  const size_t first_round = ids ? kFirstRound : kLongestInsertRound;
  rehash(std::min(rows, ids ? kFirstRoom : kLongestRound));
  Buffer<uint32_t> scratch(ids ? 0 : std::min(rows, kLongestRound));
  bool mostly_known = false;
  for (size_t begin = 0; begin < rows;) {
    check_interrupt();
    const size_t longest = mostly_known ? kLongestRound : kLongestInsertRound;
    const size_t length = std::min(rows - begin, std::clamp(begin, first_round, longest));
    const bool together = !mostly_known && length >= kLeastParallelRound && thread_count() > 1;
    const size_t known = size_;
    uint32_t* out = ids ? ids + begin : scratch.data();
    if (mostly_known) {
      parallel_ranges(length, kFindGrain,
                      [&](size_t from, size_t to) { find(source, begin + from, to - from, out + from); });
    } else if (together) {
      make_room(begin, rows, length);
      insert_together(source, begin, length, out);
    }
    for (size_t at = 0; at < length && !together; at += kBatch) {
      const size_t count = std::min(kBatch, length - at);
      if (mostly_known && std::count(out + at, out + at + count, kAbsentId) == 0) continue;
      make_room(begin + at, rows, count);
      insert_batch(source, begin + at, count, out + at, mostly_known);
    }
    mostly_known = (size_ - known) * kRowsPerRareKey < length;
    begin += length;
  }
}

void SlotTable::insert_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids,
                             bool only_absent) {
  SlotKey keys[kBatch];
  uint32_t homes[kBatch];
  source.read(begin, count, keys);
  for (size_t i = 0; i < count; ++i) {
    if (only_absent && ids[i] != kAbsentId) continue;
    homes[i] = home(keys[i]);
    __builtin_prefetch(&slots_[homes[i]]);
  }
  for (size_t i = 0; i < count; ++i) {
    if (only_absent && ids[i] != kAbsentId) continue;
    Slot& slot = slots_[locate(source, begin + i, keys[i], homes[i])];
    if (slot.id == kAbsentId) {
      slot = {keys[i].low, keys[i].high, static_cast<uint32_t>(size_)};
      first_rows_[size_++] = begin + i;
    }
    ids[i] = slot.id;
  }
}

// While repeats are rare, their number tells how many distinct keys there are, as in the birthday problem:
// n rows drawn from d keys have about n^2 / 2d repeats. Growing straight to that size saves the rehashes
// between.
void SlotTable::make_room(size_t rows_done, size_t rows, size_t more) {
  if (size_ + more <= room_) return;
  const size_t most = size_ + (rows - rows_done), repeats = rows_done - size_;
  size_t wanted = std::max(2 * room_, size_ + more);
  const bool repeats_are_rare = 4 * repeats < rows_done;
  if (repeats_are_rare && rows_done >= kFirstRound) {
    constexpr size_t kAssumedRepeats = 4;  // so that seeing none does not mean endless keys
    const size_t expected = rows_done * rows_done / (2 * (repeats + kAssumedRepeats));
    wanted = std::max(wanted, expected + expected / 4);
  }
  // Close to the most that can ever be needed, one more rehash would cost more than the room.
  rehash(wanted * 3 / 2 >= most ? most : wanted);
}

// Homes rise with the hash, so this reads and writes both tables nearly in order.
void SlotTable::rehash(size_t keys) {
  room_ = keys;
  first_rows_.grow(keys, size_);
  // Spare slots shorten the probes, and cost little while the table fits the cache.
  constexpr size_t kLeastSpareSlots = 8;
  const size_t spare = std::min(2 * keys, kCachedSlots) + kLeastSpareSlots;
  const size_t slots = std::min<size_t>(2 * keys + spare, UINT32_MAX);
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(slots));
  parallel_ranges(slots, 4 * kLightGrain, [&](size_t begin, size_t end) {
    std::memset(&slots_[begin], 0xFF, (end - begin) * sizeof(Slot));  // makes each id kAbsentId
  });
  const auto place = [&](const Slot& entry) {
    uint32_t slot = home({entry.low, entry.high});
    while (slots_[slot].id != kAbsentId) slot = after(slot);
    slots_[slot] = entry;
  };
  // Null is a key like any other, so no lookup branches on it.
  if (old.empty()) place({0, SlotKey::kNullTag, kNullId});
  for (size_t begin = 0; begin < old.size(); begin += kBatch) {
    // Used slots come at random, so they are first collected without a branch.
    Slot used[kBatch];
    size_t count = 0;
    for (size_t i = begin; i < std::min(old.size(), begin + kBatch); ++i) {
      used[count] = old[i];
      count += old[i].id != kAbsentId;
    }
    std::for_each_n(used, count, place);
  }
}

void SlotTable::find(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const {
  for (size_t at = 0; at < count; at += kBatch)
    find_batch(source, begin + at, std::min(kBatch, count - at), ids + at);
}

// Each pass looks at one slot for every unsettled key, with no branch on what it finds.
void SlotTable::find_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const {
  SlotKey keys[kBatch];
  uint32_t places[kBatch];
  uint16_t unsettled[kBatch];
  source.read(begin, count, keys);
  const Slot* slots = slots_.data();
  const bool cached = slots_.size() <= kCachedSlots;
  uint32_t highest = 0;
  for (size_t i = 0; i < count; ++i) {
    places[i] = home(keys[i]);
    highest = std::max(highest, keys[i].high);
    if (!cached) __builtin_prefetch(slots + places[i]);
  }
  size_t pending = 0;
  const auto look = [&](size_t i) {
    const Slot slot = slots[places[i]];
    ids[i] = slot.id;
    unsettled[pending] = i;
    const bool differs = ((slot.low ^ keys[i].low) | (slot.high ^ keys[i].high)) != 0;
    pending += differs & (slot.id != kAbsentId);
  };
  for (size_t i = 0; i < count; ++i) look(i);
  while (pending > 0) {
    for (const size_t i : std::span(unsettled, std::exchange(pending, 0))) {
      places[i] = after(places[i]);
      look(i);
    }
  }
  if (highest < SlotKey::kDigestTag) return;
  // Equal digests do not prove equal values, so those rows are compared in full, and search on if they
  // differ.
  for (size_t i = 0; i < count; ++i) {
    unsettled[pending] = i;
    pending += keys[i].is_digest() & (ids[i] != kAbsentId);
  }
  Row stored[kBatch];
  for (size_t i = 0; i < pending; ++i) stored[i] = first_rows_[ids[unsettled[i]]];
  source.prefetch({stored, pending});
  for (const size_t i : std::span(unsettled, pending))
    ids[i] = slots[locate(source, begin + i, keys[i], places[i])].id;
}

}  // namespace condjoin
