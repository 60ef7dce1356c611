#include "kernels/slot_table.hpp"

#include "base/parallel.hpp"
#include "kernels/fetch.hpp"
#include "kernels/slot_buckets.hpp"

namespace condjoin {
namespace {

// Rows in a round. Each round is as long as all before it, within these bounds.
constexpr size_t kFirstRound = 4096;
constexpr size_t kLongestInsertRound = 65536;
constexpr size_t kLongestRound = size_t{1} << 20;
// New keys are rare once fewer than one row in this many brings one.
constexpr size_t kRowsPerRareKey = 8;
constexpr size_t kFindGrain = 8192;
}  // namespace

// Rows come in rounds. While new keys are common, all threads insert. Once they are rare, all threads look a
// round up, and one inserts its misses.
SlotTable::SlotTable(const KeySource& source, size_t rows, uint32_t* ids) {
  // Where no ids are wanted the rows are a list of members, and those seldom repeat.
  const size_t first_round = ids ? kFirstRound : kLongestInsertRound;
  rehash(std::min(rows, ids ? kFirstRound : kLongestRound));
  Buffer<uint32_t> scratch(ids ? 0 : std::min(rows, kLongestRound));
  bool mostly_known = false, come_steadily = false;
  for (size_t begin = 0; begin < rows;) {
    check_interrupt();
    const size_t longest = mostly_known ? kLongestRound : kLongestInsertRound;
    const size_t length = std::min(rows - begin, std::clamp(begin, first_round, longest));
    const size_t known = size_;
    uint32_t* out = ids ? ids + begin : scratch.data();
    if (mostly_known) {
      parallel_ranges(length, kFindGrain,
                      [&](size_t from, size_t to) { find(source, begin + from, to - from, out + from); });
    }
    const size_t step = mostly_known ? kBatch : length;
    for (size_t at = 0; at < length; at += step) {
      const size_t count = std::min(step, length - at);
      if (mostly_known && std::count(out + at, out + at + count, kAbsentId) == 0) continue;
      make_room(begin + at, rows, count, come_steadily);
      insert(source, begin + at, count, out + at);
    }
    mostly_known = (size_ - known) * kRowsPerRareKey < length;
    // As in a sorted table, the round brought nearly as many keys for its length as those before.
    come_steadily = begin >= kLongestInsertRound && 16 * (size_ - known) * begin >= 15 * known * length;
    begin += length;
  }
}

size_t KeySource::keep_different(size_t first, std::span<Row> rows, const Row* stored) const {
  size_t different = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!same(first + rows[i], stored[i])) rows[different++] = rows[i];
  }
  return different;
}

template <class Test>
uint32_t SlotTable::first_stop(SlotKey key, const Test& stops_at) const {
  for (uint32_t first = home_slot(key, slots_.size());; first = in_next_bucket(first, slots_.size())) {
    for (size_t step = 0; step < kBucketSlots; ++step) {
      const uint32_t slot = round_bucket(first, step);
      if (slots_[slot].id == kAbsentId || stops_at(slots_[slot])) return slot;
    }
  }
}

uint32_t SlotTable::locate(const KeySource& source, size_t row, SlotKey key) const {
  return first_stop(key, [&](const Slot& held) {
    return key == SlotKey{held.low, held.high} &&
           (!key.is_digest() || source.same(row, first_rows_[held.id]));
  });
}

// While repeats are rare, their number tells how many distinct keys there are, as in the birthday problem:
// n rows drawn from d keys have about n^2 / 2d repeats. Growing straight to that size saves the rehashes
// between.
void SlotTable::make_room(size_t rows_done, size_t rows, size_t more, bool come_steadily) {
  if (size_ + more <= room_) return;
  const size_t most = size_ + (rows - rows_done), repeats = rows_done - size_;
  size_t wanted = std::max(2 * room_, size_ + more);
  const bool repeats_are_rare = 4 * repeats < rows_done;
  if (repeats_are_rare && rows_done >= kFirstRound) {
    constexpr size_t kAssumedRepeats = 4;  // so that seeing none does not mean endless keys
    const size_t expected = rows_done * rows_done / (2 * (repeats + kAssumedRepeats));
    wanted = std::max(wanted, expected + expected / 4);
    // The first rows show too few repeats to tell millions of keys from many more, so a longer look comes
    // first.
    if (rows_done < kLongestInsertRound && wanted * 3 / 2 < most)
      wanted = std::min(wanted, 2 * kLongestInsertRound);
  } else if (come_steadily) {
    wanted = std::max(wanted, size_ * rows / rows_done * 9 / 8 + more);
  }
  // Close to the most that can ever be needed, one more rehash would cost more than the room.
  rehash(wanted * 3 / 2 >= most ? most : wanted);
}

// Homes rise with the hash, so this reads and writes both tables nearly in order.
void SlotTable::rehash(size_t keys) {
  room_ = keys;
  first_rows_.grow(keys, size_);
  // Spare slots shorten the probes, and cost little while the table fits the cache.
  constexpr size_t kLeastSpareSlots = 8, kMostSpareSlots = 16384;
  const size_t spare = std::min(2 * keys, kMostSpareSlots) + kLeastSpareSlots;
  const size_t slots = std::min<size_t>(2 * keys + spare, UINT32_MAX) / kBucketSlots * kBucketSlots;
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(slots));
  parallel_ranges(slots, 4 * kLightGrain, [&](size_t begin, size_t end) {
    std::memset(&slots_[begin], 0xFF, (end - begin) * sizeof(Slot));  // makes each id kAbsentId
  });
  const auto place = [&](const Slot& entry) {
    slots_[first_stop({entry.low, entry.high}, [](const Slot&) { return false; })] = entry;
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

void SlotTable::find_batch(const KeySource& source, size_t begin, size_t count, uint32_t* ids) const {
  alignas(64) SlotKey keys[kBatch];
  source.read(begin, count, keys);
  const bool has_digests = find_in_buckets(slots_, {keys, count}, ids);
  if (!has_digests) return;

  // Equal digests nearly always mean equal values, and the rest are looked up again.
  alignas(64) Row rows[kBatch], stored[kBatch];
  size_t unsure = 0;
  for (size_t i = 0; i < count; ++i) {
    rows[unsure] = i;
    unsure += keys[i].is_digest() & (ids[i] != kAbsentId);
  }
  fetch(ids, count, {rows, unsure}, stored);
  fetch(first_rows_.data(), size_, {stored, unsure}, stored);
  for (const Row i : std::span(rows, source.keep_different(begin, {rows, unsure}, stored)))
    ids[i] = slots_[locate(source, begin + i, keys[i])].id;
}

}  // namespace condjoin
