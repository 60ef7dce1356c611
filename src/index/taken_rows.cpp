#include "index/taken_rows.hpp"

#include <bit>

namespace condjoin {

FreePositions::FreePositions(const RowOrder& order, TakenRows& taken)
    : order_(order), taken_(taken), words_(ceil_div(order.size, 64) + 2) {
  parallel_ranges(order.size, kLightGrain, [&](size_t begin, size_t end) {
    for (size_t first = begin; first < end; first += 64) {
      uint64_t word = 0;
      for (size_t position = first; position < std::min(end, first + 64); ++position)
        word |= uint64_t{!taken.has(order.row_at(position))} << (position - first);
      words_[first / 64] = word;
    }
  });
  counts_.emplace_back(ceil_div(words_.size(), kFanOut));
  for (size_t word = 0; word < words_.size(); ++word)
    counts_[0][word / kFanOut] += std::popcount(words_[word]);
  while (counts_.back().size() > 1) {
    std::vector<uint32_t> above(ceil_div(counts_.back().size(), kFanOut));
    for (size_t node = 0; node < counts_.back().size(); ++node) above[node / kFanOut] += counts_.back()[node];
    counts_.push_back(std::move(above));
  }
}

FreePositions& FreePositions::of(const std::shared_ptr<const RowOrder>& order, TakenRows& taken) {
  return taken.summary<FreePositions>(order, [&] { return FreePositions(*order, taken); });
}

size_t FreePositions::count_before(size_t position) const {
  size_t node = position / 64;
  size_t count = std::popcount(words_[node] & low_bits(position % 64));
  for (size_t word = node - node % kFanOut; word < node; ++word) count += std::popcount(words_[word]);
  for (const std::vector<uint32_t>& counts : counts_) {
    node /= kFanOut;
    for (size_t sibling = node - node % kFanOut; sibling < node; ++sibling) count += counts[sibling];
  }
  return count;
}

size_t FreePositions::nth(size_t n) const {
  if (n >= counts_.back()[0]) return order_.size;
  size_t node = 0;
  for (auto counts = counts_.rbegin(); counts != counts_.rend(); ++counts) {
    while (n >= (*counts)[node]) n -= (*counts)[node++];
    node *= kFanOut;
  }
  while (n >= static_cast<size_t>(std::popcount(words_[node]))) n -= std::popcount(words_[node++]);
  return 64 * node + nth_bit(words_[node], n);
}

}  // namespace condjoin
