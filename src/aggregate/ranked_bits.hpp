// A bitmap that says in O(1) how many of its bits before a position are set.
#pragma once

#include <bit>

#include "base/buffer.hpp"

namespace condjoin {

class RankedBits {
 public:
  static constexpr size_t kWordBits = 32;
  // The count sits beside the bits, so that a question reads one place.
  struct Word {
    uint32_t bits, set_before;
  };

  RankedBits() = default;
  // The caller sets every word.
  explicit RankedBits(size_t size) : words_(size / kWordBits + 1) {}

  std::span<Word> words() { return words_; }
  std::span<const Word> words() const { return words_; }

  // `position` is at most the size.
  uint32_t set_before(uint32_t position) const {
    const Word word = words_[position / kWordBits];
    const uint32_t below = (uint32_t{1} << (position % kWordBits)) - 1;
    return word.set_before + std::popcount(word.bits & below);
  }

 private:
  Buffer<Word> words_;
};

}  // namespace condjoin
