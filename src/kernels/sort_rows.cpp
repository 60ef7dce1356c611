// 1. Each row is packed into a 64-bit number that orders as the row should (RowPacking).
// 2. A large input is dealt into buckets by the numbers' leading bits. That is one pass of a radix sort from
//    the top digit, in which each task counts its rows and then writes them to places of its own.
// 3. The buckets are sorted in parallel, each inside the cache, by Highway's vectorised quicksort.
// 4. If the packing lost bits of the key, the rows that tie are sorted again by those bits.
#include "kernels/sort_rows.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <vector>

#include "base/block.hpp"
#include "kernels/row_packing.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeastBucketRows = 256;  // on average
constexpr size_t kBucketsPerTask = 8;
// Fewer rows are sorted as one bucket.
constexpr size_t kLeastDealt = size_t{1} << 15;
constexpr size_t kMostBuckets = 1024;
constexpr size_t kSampledRows = 128;
constexpr uint64_t kLeftOut = RowPacking::kLeftOut;

const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter instance;
  return instance;
}

class RowSorter : RowPacking {
 public:
  explicit RowSorter(const SortKeys& by) : RowPacking(by), rows_(by.rows) {}

  Buffer<Row> sort() {
    Buffer<uint64_t> packed(rows_);
    const std::vector<size_t> starts = rows_ < kLeastDealt ? pack_all(packed) : deal(packed);
    Buffer<Row> rows(starts.back());
    parallel_ranges(starts.size() - 1, kBucketsPerTask, [&](size_t first, size_t end) {
      for (size_t bucket = first; bucket < end; ++bucket) {
        const std::span<uint64_t> part(&packed[starts[bucket]], &packed[starts[bucket + 1]]);
        if (!std::ranges::is_sorted(part)) sort_numbers(part);
        if (lost_bits > 0) break_ties(part, lost_bits);
        const uint64_t row_mask = low_bits(row_bits);
        std::ranges::transform(part, &rows[starts[bucket]],
                               [=](uint64_t number) { return number & row_mask; });
      }
    });
    return rows;
  }

 private:
  // Calls use(number, bucket) for each row of [begin, end).
  template <class Use>
  void for_each_row(size_t begin, size_t end, Use use) const {
    uint64_t numbers[kBlockRows];
    uint32_t buckets[kBlockRows];
    for_each_block(begin, end, [&](size_t first, size_t count) {
      pack(first, count, numbers, buckets);
      for (size_t i = 0; i < count; ++i) use(numbers[i], buckets[i]);
    });
  }

  // This and deal() fill `packed`, and return where each bucket starts and then the number of rows kept.
  std::vector<size_t> pack_all(Buffer<uint64_t>& packed) const {
    size_t size = 0;
    for_each_row(0, rows_, [&](uint64_t number, uint32_t) {
      packed[size] = number;
      size += number != kLeftOut;
    });
    return {0, size};
  }

  // Buckets are equal shares of the range that a sample spans, so an outlier does not crowd the rest into
  // one. Rows that tie in the packed bits must meet again, so the row bits never decide.
  void choose_buckets() {
    std::vector<uint64_t> sample;
    for (size_t i = 0; i < kSampledRows; ++i) {
      const size_t row = scattered(i, rows_);
      for_each_row(row, row + 1, [&](uint64_t number, uint32_t) {
        if (number != kLeftOut) sample.push_back(number & ~low_bits(row_bits));
      });
    }
    if (sample.empty()) return;
    sort_numbers(sample);
    constexpr size_t kSamplesPerOutlier = 64;
    const size_t margin = sample.size() / kSamplesPerOutlier;
    const size_t most = std::min(kMostBuckets, rows_ / kLeastBucketRows);
    least = sample[margin];
    const uint64_t span = sample[sample.size() - 1 - margin] - least;
    shift = std::max<int>(row_bits, std::bit_width(span / most));
    last_bucket = span >> shift;
  }

  std::vector<size_t> deal(Buffer<uint64_t>& packed) {
    choose_buckets();
    // Few tasks, since each has a counter for every bucket, but none so long that an interrupt waits for it.
    constexpr size_t kTasksPerThread = 4, kLongestTask = 64 * kLightGrain;
    const size_t tasks = kTasksPerThread * thread_count() + rows_ / kLongestTask;
    const size_t grain = std::max(kLightGrain / 2, ceil_div(rows_, tasks));
    // For each task and bucket: first the number of rows, and then where the next one goes.
    std::vector<std::vector<uint32_t>> places(ceil_div(rows_, grain), std::vector<uint32_t>(last_bucket + 2));
    parallel_ranges(rows_, grain, [&](size_t begin, size_t end) {
      for_each_row(begin, end,
                   [counts = places[begin / grain].data()](uint64_t, uint32_t bucket) { ++counts[bucket]; });
    });
    std::vector<size_t> starts;
    for (size_t bucket = 0, at = 0; bucket <= last_bucket + 1; ++bucket) {
      starts.push_back(at);
      for (auto& place : places) {
        const size_t count = place[bucket];
        place[bucket] = at;
        at += count;
      }
    }
    parallel_ranges(rows_, grain, [&](size_t begin, size_t end) {
      for_each_row(
          begin, end,
          [next = places[begin / grain].data(), out = packed.data()](uint64_t number, uint32_t bucket) {
            uint64_t* place = out + next[bucket]++;
            __builtin_prefetch(place + 8, 1);  // the bucket's next cache line
            *place = number;
          });
    });
    return starts;
  }

  // Sorts each stretch that agrees above the row bits by the next of the key's `unsorted_bits`.
  void break_ties(std::span<uint64_t> numbers, int unsorted_bits) const {
    const int rest = std::max(0, unsorted_bits - (64 - row_bits));  // which do not fit this time either
    const uint64_t row_mask = low_bits(row_bits);
    for (size_t begin = 0, end = 1; begin + 1 < numbers.size(); begin = end++) {
      while (end < numbers.size() && (numbers[end] ^ numbers[begin]) <= row_mask) ++end;
      if (end - begin == 1) continue;
      const std::span<uint64_t> tied = numbers.subspan(begin, end - begin);
      for (uint64_t& number : tied) {
        const uint64_t row = number & row_mask;
        const uint64_t unsorted = (keys[row] ^ flip) & low_bits(unsorted_bits);
        number = ((unsorted >> rest) << row_bits) | row;
      }
      if (!std::ranges::is_sorted(tied)) sort_numbers(tied);
      if (rest > 0) break_ties(tied, rest);
    }
  }

  size_t rows_;
};

}  // namespace

Buffer<Row> sort_rows(const SortKeys& by) { return RowSorter(by).sort(); }

void sort_numbers(std::span<uint64_t> numbers) {
  sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}
void sort_numbers(std::span<uint32_t> numbers) {
  sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}

}  // namespace condjoin
