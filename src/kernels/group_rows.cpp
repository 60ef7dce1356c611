#include "kernels/group_rows.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/block.hpp"

namespace condjoin {
namespace {

// Sorting the stragglers pays while at most one row in this many is one.
constexpr size_t kRowsPerStraggler = 12;
// Each share needs a place of its own in a Buffer's slack.
constexpr size_t kMostShares = kBufferSlack / sizeof(uint64_t);
// Counts of one group that follow each other wait for each other. Few groups are counted in several arrays.
constexpr size_t kInterleavedCounts = 4;
constexpr size_t kMostInterleavedGroups = 2048;

// Slot 0 counts the rows in kNoGroup, and slot g + 1 those of group g.
Buffer<uint32_t> count_slots(std::span<const uint32_t> groups, size_t count) {
  const size_t slots = count + 1;
  if (count > kMostInterleavedGroups || groups.size() < kLightGrain) {
    Buffer<uint32_t> counts(slots, 0);
    for (const uint32_t group : groups) ++counts[group + 1];
    return counts;
  }
  Buffer<uint32_t> parts(kInterleavedCounts * slots, 0), counts(slots, 0);
  for (size_t i = 0; i < groups.size(); ++i)
    ++parts[(groups[i] + 1) * kInterleavedCounts + i % kInterleavedCounts];
  for (size_t i = 0; i < parts.size(); ++i) counts[i / kInterleavedCounts] += parts[i];
  return counts;
}

std::pair<size_t, size_t> share_of(size_t rows, size_t share, size_t shares) {
  return {share * rows / shares, (share + 1) * rows / shares};
}

// Splits the rows into a sorted sequence and stragglers, sorts those, and merges the two. A row is a
// straggler if it sorts before some row that was read earlier. Every pass works on stretches in parallel.
template <class Key>
class NearlySorted {
 public:
  NearlySorted(const Key* keys, size_t rows, bool backwards)
      : keys_(keys), rows_(rows), backwards_(backwards), stretches_(ceil_div(rows, kLightGrain)) {}

  std::optional<Buffer<Row>> sort() {
    find_floors();
    if (!find_stragglers()) return std::nullopt;
    std::vector<Entry> stragglers;
    for (const Stretch& stretch : stretches_)
      stragglers.insert(stragglers.end(), stretch.stragglers.begin(), stretch.stragglers.end());
    interruptible_sort(stragglers);
    return merge(stragglers);
  }

 private:
  using Entry = std::pair<Key, Row>;
  struct Stretch {
    // The last in order of all the rows that are read before this stretch.
    Entry floor{};
    std::vector<Entry> stragglers;
  };

  Entry entry(size_t read) const {
    const Row row = backwards_ ? rows_ - 1 - read : read;
    return {keys_[row], row};
  }

  // Calls visit(entry, whether it is a straggler) for the rows of a stretch.
  template <class Visit>
  void walk(size_t stretch, const Visit& visit) const {
    Entry highest = stretches_[stretch].floor;
    for (size_t read = stretch * kLightGrain; read < std::min(rows_, (stretch + 1) * kLightGrain); ++read) {
      const Entry next = entry(read);
      const bool straggles = next < highest;
      if (!straggles) highest = next;
      visit(next, straggles);
    }
  }

  void find_floors() {
    std::vector<Entry> highest(stretches_.size());
    parallel_ranges(rows_, kLightGrain, [&](size_t begin, size_t end) {
      Entry most{};
      for (size_t read = begin; read < end; ++read) most = std::max(most, entry(read));
      highest[begin / kLightGrain] = most;
    });
    for (size_t s = 1; s < stretches_.size(); ++s)
      stretches_[s].floor = std::max(stretches_[s - 1].floor, highest[s - 1]);
  }

  bool find_stragglers() {
    std::atomic<size_t> found = 0;
    const auto too_many = [&] { return found * kRowsPerStraggler > rows_; };
    parallel_tasks(stretches_.size(), [&](size_t stretch, size_t) {
      if (too_many()) return;
      std::vector<Entry>& own = stretches_[stretch].stragglers;
      walk(stretch, [&](Entry next, bool straggles) {
        if (straggles) own.push_back(next);
      });
      found += own.size();
    });
    return !too_many();
  }

  // A stretch writes its own sorted rows, and the stragglers that lie between its floor and the next.
  Buffer<Row> merge(const std::vector<Entry>& stragglers) const {
    std::vector<size_t> sorted_before(stretches_.size());
    for (size_t s = 1; s < stretches_.size(); ++s)
      sorted_before[s] = sorted_before[s - 1] + kLightGrain - stretches_[s - 1].stragglers.size();
    Buffer<Row> rows(rows_);
    parallel_tasks(stretches_.size(), [&](size_t stretch, size_t) {
      auto straggler = std::ranges::lower_bound(stragglers, stretches_[stretch].floor);
      Row* out = &rows[sorted_before[stretch] + (straggler - stragglers.begin())];
      walk(stretch, [&](Entry next, bool straggles) {
        if (straggles) return;
        for (; straggler != stragglers.end() && *straggler < next; ++straggler) *out++ = straggler->second;
        *out++ = next.second;
      });
    });
    return rows;
  }

  const Key* keys_;
  size_t rows_;
  bool backwards_;
  std::vector<Stretch> stretches_;
};

}  // namespace

GroupSizes count_groups(std::span<const uint32_t> groups, size_t count) {
  const size_t shares = std::clamp<size_t>(groups.size() / std::max(kLightGrain, count), 1,
                                           std::min(thread_count(), kMostShares));
  std::vector<Buffer<uint32_t>> share_counts(shares);
  parallel_tasks(shares, [&](size_t share, size_t) {
    const auto [begin, end] = share_of(groups.size(), share, shares);
    share_counts[share] = count_slots(groups.subspan(begin, end - begin), count);
  });
  // Each count becomes a start, one slot earlier.
  uint32_t start = 0;
  for (size_t group = 0; group < count; ++group) {
    for (Buffer<uint32_t>& counts : share_counts)
      counts[group] = std::exchange(start, start + counts[group + 1]);
  }
  for (Buffer<uint32_t>& counts : share_counts) counts[count] = start;
  GroupSizes sizes{std::move(share_counts[0])};
  std::move(share_counts.begin() + 1, share_counts.end(), std::back_inserter(sizes.later_shares));
  return sizes;
}

void for_each_grouped_block(std::span<const uint32_t> groups, const GroupSizes& sizes,
                            const std::function<void(size_t, size_t, const uint32_t*)>& move) {
  parallel_tasks(sizes.shares(), [&](size_t share, size_t) {
    Buffer<uint32_t> next(
        std::span<const uint32_t>(share == 0 ? sizes.starts : sizes.later_shares[share - 1]));
    // The last slot holds the end, and stands still.
    const uint32_t past_end = next.size() - 1;
    next[past_end] += share;
    const auto [first, end] = share_of(groups.size(), share, sizes.shares());
    for_each_block(first, end, [&](size_t begin, size_t count) {
      check_interrupt();
      alignas(64) uint32_t places[kBlockRows];
      for (size_t i = 0; i < count; ++i) {
        const uint32_t slot = std::min(groups[begin + i], past_end);
        places[i] = next[slot];
        next[slot] = places[i] + (slot != past_end);
      }
      move(begin, count, places);
    });
  });
}

std::optional<Buffer<Row>> sort_nearly_sorted(KeyArray keys, size_t rows, bool backwards) {
  return keys.visit([&](const auto* stored) { return NearlySorted(stored, rows, backwards).sort(); });
}

}  // namespace condjoin
