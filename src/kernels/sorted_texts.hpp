// Ranking strings, so that the rest of the engine can compare them as integers.
#pragma once

#include <span>
#include <string_view>

#include "arrow/column.hpp"

namespace condjoin {

// Distinct strings in byte order. They are sorted and searched as 8-byte numbers taken after the prefix that
// they share; strings that agree on those bytes form a bucket, which is treated the same way in its turn.
// That is a most-significant-digit radix sort with 8-byte digits, so it reads only the bytes that tell
// strings apart.
class SortedTexts {
 public:
  // The bytes must outlive this object.
  explicit SortedTexts(std::span<const std::string_view> distinct);

  uint32_t rank_of(uint32_t index) const { return ranks_[index]; }
  // For each of at most kBlockRows texts, how many strings are at or before it, and whether the last of them
  // equals it.
  void count_up_to(std::span<const std::string_view> texts, uint32_t* counts, uint8_t* equal) const;

 private:
  Buffer<std::string_view> sorted_;
  Buffer<uint32_t> ranks_;
  size_t shared_prefix_ = 0;
  Buffer<uint64_t> heads_;  // the first number of each sorted string
};

}  // namespace condjoin
