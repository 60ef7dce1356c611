// Insertion by all threads at once, with the same ids as one thread would give and no lock. Each thread owns
// a range of buckets, and takes the rows whose home is there, in order. A new key first gets the id that it
// would have if all were new, and the gaps are closed afterwards.
#include <numeric>

#include "base/parallel.hpp"
#include "kernels/present_rows.hpp"
#include "kernels/slot_buckets.hpp"

namespace condjoin {
namespace {

constexpr size_t kRowsOfTask = 4096;
// Fewer rows are inserted by one thread.
constexpr size_t kLeastParallelRows = 16384;
// In place of a home, for a row that has the same value as the one before. Such rows are many in a sorted
// table, and each would wait for the store to its bucket. It is kNoRow, so that count_present counts the
// others.
constexpr uint32_t kRepeat = kNoRow;
constexpr size_t kPrefetchAhead = 32;

}  // namespace

class SlotTable::Round {
 public:
  Round(SlotTable& table, const KeySource& source, size_t begin, size_t count, uint32_t* ids)
      : table_(table),
        source_(source),
        begin_(begin),
        count_(count),
        known_(table.size_),
        ids_(ids),
        keys_(count),
        homes_(count),
        later_homes_(count),
        places_(count) {}

  void insert() {
    read_keys();
    const size_t owners = count_ < kLeastParallelRows ? 1 : thread_count();
    std::vector<std::vector<Row>> waiting(owners);
    parallel_tasks(owners, [&](size_t owner, size_t) { insert_share(owner, owners, waiting[owner]); });
    for (std::vector<Row>& rows : waiting) {
      std::ranges::sort(rows);
      for (const Row i : rows) insert_alone(i);
    }
    fill_repeats();
    close_gaps();
  }

 private:
  void read_keys() {
    parallel_ranges(count_, kRowsOfTask, [&](size_t from, size_t to) {
      for (size_t at = from; at < to; at += kBatch)
        source_.read(begin_ + at, std::min(kBatch, to - at), &keys_[at]);
      find_homes({&keys_[from], to - from}, table_.slots_.size(), &homes_[from]);
      for (size_t i = from + 1; i < to; ++i) {
        const uint64_t difference = (keys_[i].low ^ keys_[i - 1].low) | (keys_[i].high ^ keys_[i - 1].high);
        homes_[i] |= kRepeat & -static_cast<uint32_t>((difference == 0) & !keys_[i].is_digest());
      }
      std::iota(&table_.first_rows_[known_ + from], &table_.first_rows_[known_ + to], begin_ + from);
    });
  }

  // A row waits if it probes past the owner's range, or finds another value with its digest. So does every
  // repeat of it.
  void insert_share(size_t owner, size_t owners, std::vector<Row>& waiting) {
    const size_t buckets = table_.slots_.size() / kBucketSlots;
    const uint32_t first = owner * buckets / owners * kBucketSlots,
                   end = (owner + 1) * buckets / owners * kBucketSlots;
    Buffer<Row> own(count_);
    size_t count = 0;
    for (size_t i = 0; i < count_; ++i) {
      own[count] = i;
      count += homes_[i] - first < end - first;
    }
    // Rows whose bucket is full try the next in a later pass, so that nothing waits for that line. Other
    // owners read the homes, so those rows move on in a copy.
    Buffer<Row> pending(std::span<const Row>(own.data(), count));
    const uint32_t* homes = homes_.data();
    for (size_t left = count; left > 0; homes = later_homes_.data()) {
      const Insertion insertion{keys_.data(), homes, known_, ids_, places_.data()};
      const size_t full = insert_in_buckets(table_.slots_.data(), insertion, {pending.data(), left});
      left = 0;
      for (const Row i : std::span(pending.data(), full)) {
        later_homes_[i] = homes[i] + kBucketSlots;
        if (later_homes_[i] < end) {
          pending[left++] = i;
        } else {
          ids_[i] = known_ + i;
          waiting.push_back(i);
        }
      }
    }

    for (size_t at = 0; source_.has_digests() && at < count; at += kBatch) {
      Row rows[kBatch], stored[kBatch];
      size_t unsure = 0;
      for (const Row i : std::span(&own[at], std::min(kBatch, count - at))) {
        rows[unsure] = i;
        unsure += keys_[i].is_digest() & (ids_[i] != known_ + i);
      }
      for (size_t k = 0; k < unsure; ++k) stored[k] = table_.first_rows_[ids_[rows[k]]];
      waiting.insert(waiting.end(), rows, rows + source_.keep_different(begin_, {rows, unsure}, stored));
    }
  }

  void insert_alone(Row i) {
    places_[i] = table_.locate(source_, begin_ + i, keys_[i]);
    Slot& slot = table_.slots_[places_[i]];
    if (slot.id == kAbsentId) slot = Slot::of(keys_[i], known_ + i);
    ids_[i] = slot.id;
  }

  void fill_repeats() {
    parallel_ranges(count_, kRowsOfTask, [&](size_t from, size_t to) {
      if (count_present({&homes_[from], to - from}) == to - from) return;
      uint32_t id = 0;
      for (size_t i = from; i < to; ++i) {
        const uint32_t repeats = -uint32_t{homes_[i] == kRepeat};
        ids_[i] = id = (id & repeats) | (ids_[i] & ~repeats);
      }
    });
  }

  void close_gaps() {
    uint32_t* ids = ids_;
    const uint32_t known = known_, count = count_;
    uint32_t added = 0;
    for (uint32_t i = 0; i < count; ++i) added += ids[i] == known + i;
    table_.size_ += added;
    if (added == count) return;

    uint32_t *final_ids = homes_.data(), *first_rows = table_.first_rows_.data();
    for (uint32_t i = 0, next = known, first = begin_; i < count; ++i) {
      final_ids[i] = next;
      first_rows[next] = first + i;
      next += ids[i] == known + i;
    }
    parallel_ranges(
        count, kRowsOfTask,
        [=, slots = table_.slots_.data(), places = places_.data(), first = begin_](size_t from, size_t to) {
          const auto slot_of = [=](size_t id) { return &slots[places[first_rows[id] - first]]; };
          const size_t end = to < count ? final_ids[to] : known + added;
          for (size_t id = final_ids[from]; id < end; ++id) {
            __builtin_prefetch(slot_of(std::min(id + kPrefetchAhead, end - 1)), 1);
            slot_of(id)->id = id;
          }
          for (size_t i = from; i < to; ++i) {
            // The row of this round that brought the key. An older key, or a null, wraps to a larger number.
            const uint32_t bringer = ids[i] - known, is_new = -uint32_t{bringer < count};
            ids[i] = (final_ids[bringer & is_new] & is_new) | (ids[i] & ~is_new);
          }
        });
  }

  SlotTable& table_;
  const KeySource& source_;
  const size_t begin_, count_;
  const uint32_t known_;
  uint32_t* ids_;
  Buffer<SlotKey> keys_;
  Buffer<uint32_t> homes_, later_homes_, places_;
};

void SlotTable::insert(const KeySource& source, size_t begin, size_t count, uint32_t* ids) {
  Round(*this, source, begin, count, ids).insert();
}

}  // namespace condjoin
