#include "aggregate/wavelet_matrix.hpp"

#include <numeric>

#include "base/bits.hpp"
#include "base/block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/wavelet_matrix.cpp"
#include <hwy/foreach_target.h>

#include "base/mask_bits-inl.hpp"
#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

using Level = WaveletMatrix::Level;
using Word = RankedBits::Word;
constexpr size_t kWordBits = RankedBits::kWordBits;

// Sets the words' bits from one bit of the numbers, which may be read up to a whole word. Returns how many
// are set.
uint32_t ReadBits(std::span<const uint32_t> numbers, size_t bit, Word* words) {
  const hn::CappedTag<uint32_t, 16> tag;
  const auto wanted = hn::Set(tag, uint32_t{1} << bit);
  uint32_t set = 0;
  for (size_t at = 0; at < numbers.size(); at += kWordBits) {
    uint64_t bits = 0;
    for (size_t lane = 0; lane < kWordBits; lane += hn::Lanes(tag))
      bits |= MaskBits(tag, hn::TestBit(hn::LoadU(tag, numbers.data() + at + lane), wanted)) << lane;
    bits &= low_bits(numbers.size() - at);
    words[at / kWordBits].bits = static_cast<uint32_t>(bits);
    set += std::popcount(bits);
  }
  return set;
}

// Copies the numbers whose bit is 0 to `zeros`, and the others to `ones`, and sets the words' counts.
void Split(std::span<const uint32_t> numbers, Word* words, uint32_t set_before, uint32_t* zeros,
           uint32_t* ones) {
  // Compression writes past its last value, where the next part's go, so it writes to memory of its own
  // first.
  uint32_t own_zeros[kBlockRows + 16], own_ones[kBlockRows + 16];
  for (size_t begin = 0; begin < numbers.size(); begin += kBlockRows) {
    const size_t count = std::min(kBlockRows, numbers.size() - begin);
    uint32_t *next_zero = own_zeros, *next_one = own_ones;
    for (size_t at = begin; at < begin + count; at += kWordBits) {
      Word& word = words[at / kWordBits];
      word.set_before = set_before + static_cast<uint32_t>(next_one - own_ones);
      for (const size_t half : {0, 16}) {
        next_zero = Compress16(numbers.data() + at + half, 0, ~word.bits >> half, next_zero);
        next_one = Compress16(numbers.data() + at + half, 0, word.bits >> half, next_one);
      }
    }
    const auto set = static_cast<uint32_t>(next_one - own_ones);
    zeros = std::copy_n(own_zeros, count - set, zeros);
    ones = std::copy_n(own_ones, set, ones);
    set_before += set;
  }
}

// The set bits of a number, by sums of ever wider fields. Unlike the instruction, this is vectorised
// everywhere. It must not end in the usual multiplication, which GCC would turn back into the instruction.
HWY_INLINE uint32_t SetBits(uint32_t bits) {
  bits -= (bits >> 1) & 0x5555'5555;
  bits = (bits & 0x3333'3333) + ((bits >> 2) & 0x3333'3333);
  bits = (bits + (bits >> 4)) & 0x0F0F'0F0F;
  bits += bits >> 8;
  return (bits + (bits >> 16)) & 0x3F;
}

// The reads are one loop and the arithmetic another, which is vectorised: gather instructions are no quicker.
HWY_INLINE void SetBefore(const Level& level, size_t count, const uint32_t* positions,
                          uint32_t* HWY_RESTRICT set) {
  const Word* all = level.bits.words().data();
  Word words[kBlockRows];
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) words[i] = all[positions[i] / kWordBits];
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const uint32_t below = (uint32_t{1} << (positions[i] % kWordBits)) - 1;
    set[i] = words[i].set_before + SetBits(words[i].bits & below);
  }
}

enum class Question { kth_smallest, count_below };

// Takes each range down through the levels, and replaces each of `given` with its answer. Choices are made
// with masks of all ones or all zeros, so that the loop is vectorised.
template <Question kQuestion>
HWY_INLINE void Descend(std::span<const Level> levels, size_t count, uint32_t* HWY_RESTRICT begins,
                        uint32_t* HWY_RESTRICT ends, uint32_t* HWY_RESTRICT given) {
  uint32_t ones_before_begin[kBlockRows], ones_before_end[kBlockRows], answers[kBlockRows];
  std::fill_n(answers, count, 0);
  auto bit = static_cast<uint32_t>(levels.size());
  for (const Level& level : levels) {
    --bit;
    SetBefore(level, count, begins, ones_before_begin);
    SetBefore(level, count, ends, ones_before_end);
    const uint32_t all_zeros = level.zeros;
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      const uint32_t zero_begin = begins[i] - ones_before_begin[i], zero_end = ends[i] - ones_before_end[i];
      const uint32_t zeros = zero_end - zero_begin;
      const uint32_t is_one =
          kQuestion == Question::kth_smallest ? uint32_t{given[i] >= zeros} : (given[i] >> bit) & 1;
      const uint32_t if_one = -is_one;
      if constexpr (kQuestion == Question::kth_smallest) {
        given[i] -= zeros & if_one;
        answers[i] = 2 * answers[i] + is_one;
      } else {
        answers[i] += zeros & if_one;
      }
      begins[i] = ((all_zeros + ones_before_begin[i]) & if_one) | (zero_begin & ~if_one);
      ends[i] = ((all_zeros + ones_before_end[i]) & if_one) | (zero_end & ~if_one);
    }
  }
  std::copy_n(answers, count, given);
}

void KthSmallest(std::span<const Level> levels, size_t count, uint32_t* begins, uint32_t* ends,
                 uint32_t* ks) {
  Descend<Question::kth_smallest>(levels, count, begins, ends, ks);
}

void CountBelow(std::span<const Level> levels, size_t count, uint32_t* begins, uint32_t* ends,
                uint32_t* limits) {
  Descend<Question::count_below>(levels, count, begins, ends, limits);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(ReadBits);
HWY_EXPORT(Split);
HWY_EXPORT(KthSmallest);
HWY_EXPORT(CountBelow);

WaveletMatrix::WaveletMatrix(Buffer<uint32_t> numbers, uint32_t largest) {
  const size_t size = numbers.size(), parts = ceil_div(size, kLightGrain);
  Buffer<uint32_t> split(size);
  std::vector<uint32_t> set_before(parts + 1);
  for (size_t bit = std::bit_width(largest); bit-- > 0;) {
    RankedBits bits(size);
    const auto words_from = [&](size_t begin) { return &bits.words()[begin / RankedBits::kWordBits]; };
    parallel_ranges(size, kLightGrain, [&](size_t begin, size_t end) {
      set_before[begin / kLightGrain + 1] =
          HWY_DYNAMIC_DISPATCH(ReadBits)({&numbers[begin], end - begin}, bit, words_from(begin));
    });
    std::partial_sum(set_before.begin(), set_before.end(), set_before.begin());
    const auto zeros = static_cast<uint32_t>(size - set_before.back());
    parallel_ranges(size, kLightGrain, [&](size_t begin, size_t end) {
      const uint32_t set = set_before[begin / kLightGrain];
      HWY_DYNAMIC_DISPATCH(Split)
      ({&numbers[begin], end - begin}, words_from(begin), set, split.data() + (begin - set),
       split.data() + zeros + set);
    });
    if (size % RankedBits::kWordBits == 0) bits.words().back() = {0, set_before.back()};
    levels_.push_back({std::move(bits), zeros});
    std::swap(numbers, split);
  }
}

void WaveletMatrix::kth_smallest(size_t count, uint32_t* begins, uint32_t* ends, uint32_t* ks) const {
  HWY_DYNAMIC_DISPATCH(KthSmallest)(levels_, count, begins, ends, ks);
}

void WaveletMatrix::count_below(size_t count, uint32_t* begins, uint32_t* ends, uint32_t* limits) const {
  HWY_DYNAMIC_DISPATCH(CountBelow)(levels_, count, begins, ends, limits);
}

}  // namespace condjoin
#endif
