// The right rows that earlier left rows have taken, in a join where each may be used once.
#pragma once

#include <memory>
#include <vector>

#include "base/bits.hpp"
#include "base/parallel.hpp"
#include "index/row_order.hpp"

namespace condjoin {

class TakenRows {
 public:
  explicit TakenRows(size_t rows) : words_(ceil_div(rows, 64)) {}

  bool has(Row row) const { return bit_at(words_.data(), row); }
  // The caller keeps its summary up to date, or drops it.
  void add(Row row) { words_[row / 64] |= uint64_t{1} << (row % 64); }

  // What a search keeps in order to skip the taken rows of one index. It lasts from one left table to the
  // next, and make() is called only if the last search used another index.
  template <class Summary, class Make>
  Summary& summary(const std::shared_ptr<const RowOrder>& index, const Make& make) {
    if (summarized_ != index) {
      summary_ = std::make_shared<Summary>(make());
      summarized_ = index;
    }
    return *static_cast<Summary*>(summary_.get());
  }
  void drop_summary() {
    summarized_.reset();
    summary_.reset();
  }

 private:
  std::vector<uint64_t> words_;
  std::shared_ptr<const RowOrder> summarized_;
  std::shared_ptr<void> summary_;
};

// The positions of an index whose rows are not taken: a bit for each, under a tree of counts. Every call
// costs O(log m) at most, however many positions it skips.
class FreePositions {
 public:
  // `order` and `taken` must outlive this object.
  FreePositions(const RowOrder& order, TakenRows& taken);
  // The summary that `taken` holds for this index.
  static FreePositions& of(const std::shared_ptr<const RowOrder>& order, TakenRows& taken);

  // The position is free. Its row is added to the taken ones.
  void take(size_t position) {
    taken_.add(order_.row_at(position));
    size_t node = position / 64;
    words_[node] ^= uint64_t{1} << (position % 64);
    for (std::vector<uint32_t>& counts : counts_) --counts[node /= kFanOut];
  }

  // The first free position in [begin, end), or else `end` or more.
  size_t first_in(size_t begin, size_t end) const {
    if (const uint64_t bits = word_from(begin)) return begin + std::countr_zero(bits);
    return end <= begin + 64 ? end : nth(count_before(begin));
  }
  // One past the last free position in [begin, end), or else `begin` or less.
  size_t end_of_last_in(size_t begin, size_t end) const {
    const size_t from = end - std::min<size_t>(end, 64);
    if (const uint64_t bits = word_from(from) & low_bits(end - from)) return from + std::bit_width(bits);
    const size_t before = from <= begin ? 0 : count_before(from);
    return before == 0 ? begin : nth(before - 1) + 1;
  }

  // Bit i says whether position + i is free.
  uint64_t word_from(size_t position) const {
    const UInt128 both = UInt128{words_[position / 64 + 1]} << 64 | words_[position / 64];
    return static_cast<uint64_t>(both >> (position % 64));
  }
  size_t count_before(size_t position) const;
  // The free position that has `n` before it, or the number of all positions if there is none.
  size_t nth(size_t n) const;

 private:
  static constexpr size_t kFanOut = 16;

  const RowOrder& order_;
  TakenRows& taken_;
  // Two words of zeros follow the last position.
  std::vector<uint64_t> words_;
  // For each kFanOut words, then for each kFanOut of those, up to a level of one count.
  std::vector<std::vector<uint32_t>> counts_;
};

// Stands in for FreePositions where rows may be used again.
struct AllPositions {
  static void take(size_t) {}
  static size_t first_in(size_t begin, size_t) { return begin; }
  static size_t end_of_last_in(size_t, size_t end) { return end; }
  static uint64_t word_from(size_t) { return ~uint64_t{0}; }
  static size_t count_before(size_t position) { return position; }
  static size_t nth(size_t n) { return n; }
};

// Calls use(*free), or use(AllPositions) if `free` is null.
template <class Use>
void with_positions(FreePositions* free, const Use& use) {
  AllPositions all;
  free ? use(*free) : use(all);
}

// The position of the set bit that has `n` set bits below it.
inline size_t nth_bit(uint64_t bits, size_t n) {
  for (; n > 0; --n) bits &= bits - 1;
  return std::countr_zero(bits);
}

}  // namespace condjoin
