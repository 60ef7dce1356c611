// Group, key and row are packed into one 64-bit number, so that a vector sort does the work. Where they do
// not fit, the key loses its low bits, and the few rows that then tie are sorted again. Large inputs are
// first dealt into buckets by their leading bits, which are then sorted in parallel and inside the cache.
#include "keys/sort_rows.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <numeric>

namespace condjoin {
namespace {

constexpr size_t kBucketRows = 256;
constexpr size_t kLeastDealt = size_t{1} << 15;
constexpr size_t kMostBuckets = 2048;
constexpr size_t kSampledRows = 128;
constexpr uint64_t kLeftOut = UINT64_MAX;

const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter instance;
  return instance;
}

template <class Key>
class RowSorter {
 public:
  RowSorter(const SortKeys& by, const Key* keys) : by_(by), keys_(keys), row_bits_(std::bit_width(by.rows)) {
    const int key_bits = keys ? std::bit_width(by.largest_key) : 0;
    flip_ = by.descending ? low_bits(key_bits) : 0;
    kept_bits_ = std::min<int>(key_bits, 64 - row_bits_ - std::bit_width(by.group_count - 1));
    lost_bits_ = key_bits - kept_bits_;
  }

  Buffer<Row> sort() {
    Buffer<uint64_t> packed(by_.rows);
    const std::vector<size_t> starts = by_.rows < kLeastDealt ? pack_all(packed) : deal(packed);
    Buffer<Row> rows(starts.back());
    parallel_ranges(starts.size() - 1, 8, [&](size_t first, size_t end) {
      for (size_t bucket = first; bucket < end; ++bucket) {
        const std::span<uint64_t> part(&packed[starts[bucket]], &packed[starts[bucket + 1]]);
        if (!std::ranges::is_sorted(part)) sort_numbers(part);
        if (lost_bits_ > 0) break_ties(part, lost_bits_);
        const uint64_t row_mask = low_bits(row_bits_);
        std::ranges::transform(part, &rows[starts[bucket]],
                               [=](uint64_t number) { return number & row_mask; });
      }
    });
    return rows;
  }

 private:
  // Calls use(number) for each row of [begin, end). A row that is left out has kLeftOut.
  template <class Use>
  void pack(size_t begin, size_t end, Use use) const {
    const Key* keys = kept_bits_ > 0 ? keys_ : nullptr;
    const uint32_t* groups = by_.groups;
    const int row_bits = row_bits_, kept_bits = kept_bits_, lost_bits = lost_bits_;
    const uint64_t flip = flip_;
    for (size_t row = begin; row < end; ++row) {
      const uint64_t group = groups ? groups[row] : 0, key = keys ? (keys[row] ^ flip) >> lost_bits : 0;
      use((((group << kept_bits | key) << row_bits) | row) | -uint64_t{group == kNoGroup});
    }
  }

  std::vector<size_t> pack_all(Buffer<uint64_t>& packed) const {
    size_t size = 0;
    pack(0, by_.rows, [&](uint64_t number) {
      packed[size] = number;
      size += number != kLeftOut;
    });
    return {0, size};
  }

  // Buckets are equal shares of the range that a sample spans, so an outlier does not crowd the rest into
  // one. Rows that tie in the packed bits must meet again, so the row bits never decide. The last is for
  // those left out.
  struct Buckets {
    uint64_t least, last;
    int shift;
    size_t of(uint64_t number) const {
      return std::min((std::max(number, least) - least) >> shift, last) + (number == kLeftOut);
    }
  };

  Buckets choose_buckets() const {
    std::vector<uint64_t> sample;
    for (size_t i = 0; i < kSampledRows; ++i) {
      const size_t row = scattered(i, by_.rows);
      pack(row, row + 1, [&](uint64_t number) {
        if (number != kLeftOut) sample.push_back(number & ~low_bits(row_bits_));
      });
    }
    if (sample.empty()) return {0, 0, 0};
    sort_numbers(sample);
    const size_t margin = sample.size() / 64, most = std::min(kMostBuckets, by_.rows / kBucketRows);
    const uint64_t least = sample[margin], span = sample[sample.size() - 1 - margin] - least;
    const int shift = std::max<int>(row_bits_, std::bit_width(span / most));
    return {least, span >> shift, shift};
  }

  std::vector<size_t> deal(Buffer<uint64_t>& packed) const {
    const Buckets buckets = choose_buckets();
    const size_t grain =
        std::max(kLightGrain / 2, ceil_div(by_.rows, 4 * thread_count() + by_.rows / (64 * kLightGrain)));
    std::vector<std::vector<uint32_t>> places(ceil_div(by_.rows, grain),
                                              std::vector<uint32_t>(buckets.last + 2));
    parallel_ranges(by_.rows, grain, [&](size_t begin, size_t end) {
      pack(begin, end, [buckets, counts = places[begin / grain].data()](uint64_t number) {
        ++counts[buckets.of(number)];
      });
    });
    std::vector<size_t> starts;
    for (size_t bucket = 0, at = 0; bucket <= buckets.last + 1; ++bucket) {
      starts.push_back(at);
      for (auto& place : places) at += std::exchange(place[bucket], at);
    }
    parallel_ranges(by_.rows, grain, [&](size_t begin, size_t end) {
      pack(begin, end, [buckets, next = places[begin / grain].data(), out = packed.data()](uint64_t number) {
        out[next[buckets.of(number)]++] = number;
      });
    });
    return starts;
  }

  // Sorts each stretch that agrees above the row bits by the next of the key's `unsorted_bits`.
  void break_ties(std::span<uint64_t> numbers, int unsorted_bits) const {
    const int rest = std::max(0, unsorted_bits - (64 - row_bits_));
    const uint64_t row_mask = low_bits(row_bits_);
    for (size_t begin = 0, end = 1; begin + 1 < numbers.size(); begin = end++) {
      while (end < numbers.size() && (numbers[end] ^ numbers[begin]) <= row_mask) ++end;
      if (end - begin == 1) continue;
      const std::span<uint64_t> tied = numbers.subspan(begin, end - begin);
      for (uint64_t& number : tied) {
        const uint64_t row = number & row_mask;
        number = ((keys_[row] ^ flip_) & low_bits(unsorted_bits)) >> rest << row_bits_ | row;
      }
      if (!std::ranges::is_sorted(tied)) sort_numbers(tied);
      if (rest > 0) break_ties(tied, rest);
    }
  }

  const SortKeys& by_;
  const Key* keys_;
  int row_bits_, kept_bits_, lost_bits_;
  uint64_t flip_;
};

}  // namespace

Buffer<Row> sort_rows(const SortKeys& by) {
  return by.keys.visit([&](const auto* keys) { return RowSorter(by, keys).sort(); });
}

Buffer<uint32_t> count_group_starts(std::span<const uint32_t> groups, size_t count) {
  const size_t rows = groups.size();
  Buffer<uint32_t> group_starts(count + 1, 0);
  if (count == 1) {
    group_starts[1] = rows - std::ranges::count(groups, kNoGroup);
    return group_starts;
  }
  // Each thread counts a share of the rows. Slot 0 takes those in kNoGroup.
  const size_t shares = std::clamp<size_t>(rows / std::max(kLightGrain, count), 1, thread_count());
  std::vector<Buffer<uint32_t>> tallies(shares);
  parallel_tasks(shares, [&](size_t share, size_t) {
    if (share > 0) tallies[share] = Buffer<uint32_t>(count + 1, 0);
    uint32_t* tally = share > 0 ? tallies[share].data() : group_starts.data();
    for (const uint32_t group :
         std::span(groups.data() + share * rows / shares, groups.data() + (share + 1) * rows / shares))
      ++tally[group + 1];
  });
  for (const Buffer<uint32_t>& tally : tallies)
    std::transform(tally.begin(), tally.end(), group_starts.begin(), group_starts.begin(), std::plus());
  group_starts[0] = 0;
  std::partial_sum(group_starts.begin(), group_starts.end(), group_starts.begin());
  return group_starts;
}

void sort_numbers(std::span<uint64_t> numbers) {
  sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}
void sort_numbers(std::span<uint32_t> numbers) {
  sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}

}  // namespace condjoin
