// Insertion by all threads at once, with the same ids as one thread would give. Each thread owns a range of
// slots and takes the rows whose home is there, in order. A new key first gets the id that it would have if
// all were new.
#include "base/parallel.hpp"
#include "kernels/slot_table.hpp"

namespace condjoin {
namespace {

constexpr size_t kReadRows = 4096;
constexpr size_t kPrefetchAhead = 24;

}  // namespace

void SlotTable::insert_together(const KeySource& source, size_t begin, size_t count, uint32_t* ids) {
  const size_t known = size_, owners = thread_count();
  Buffer<SlotKey> keys(count);
  Buffer<uint32_t> places(count), homes(count);
  parallel_ranges(count, kReadRows, [&](size_t from, size_t to) {
    for (size_t at = from; at < to; at += kBatch)
      source.read(begin + at, std::min(kBatch, to - at), &keys[at]);
    for (size_t i = from; i < to; ++i) {
      homes[i] = home(keys[i]);
      first_rows_[known + i] = begin + i;
    }
  });
  const auto settle = [&](size_t i, uint32_t place) {
    places[i] = place;
    Slot& slot = slots_[place];
    if (slot.id == kAbsentId) slot = {keys[i].low, keys[i].high, static_cast<uint32_t>(known + i)};
    ids[i] = slot.id;
  };
  // A row that probes past the end of its owner's range waits, and so does every repeat of it.
  std::vector<std::vector<uint32_t>> waiting(owners);
  parallel_tasks(owners, [&](size_t owner, size_t) {
    const uint32_t first = owner * slots_.size() / owners, end = (owner + 1) * slots_.size() / owners;
    // The subtraction wraps, so one comparison tests both ends of the range.
    const Buffer<Row> own =
        rows_where(count, [=, homes = homes.data()](size_t i) { return homes[i] - first < end - first; });
    for (size_t at = 0; at < own.size(); ++at) {
      __builtin_prefetch(&slots_[homes[own[std::min(at + kPrefetchAhead, own.size() - 1)]]], 1);
      const size_t i = own[at];
      uint32_t place = homes[i];
      while (place < end && !ends_search(source, begin + i, keys[i], place)) ++place;
      if (place < end) {
        settle(i, place);
      } else {
        waiting[owner].push_back(i);
      }
    }
  });
  for (const auto& rows : waiting) {
    for (const uint32_t i : rows) settle(i, locate(source, begin + i, keys[i], homes[i]));
  }

  // Row i brought a new key if its id is known + i. If some rows did not, the new ids are closed up.
  uint32_t added = 0;
  for (uint32_t i = 0, first = known; i < count; ++i) added += ids[i] == first + i;
  size_ += added;
  if (added == count) return;
  Buffer<uint32_t>& final_ids = homes;  // which are no longer needed
  for (size_t i = 0, next = known; i < count; ++i) {
    final_ids[i] = next;
    first_rows_[next] = begin + i;
    next += ids[i] == known + i;
  }
  parallel_ranges(count, kReadRows, [&](size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) {
      // The row that brought this key. For a key of an earlier round it wraps, to past `count`.
      const size_t first = ids[i] - known;
      if (first == i) slots_[places[i]].id = final_ids[i];
      ids[i] = first < count ? final_ids[first] : ids[i];
    }
  });
}

}  // namespace condjoin
