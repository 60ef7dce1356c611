// Finds the k-th smallest number in any range of an array, or counts those below a limit, in one step for
// each bit of the numbers, however long the range is. It takes two bits for each of theirs.
//
// This is the wavelet matrix of Claude, Navarro and Ordonez (2015). Level 0 holds the highest bit of each
// number. The numbers are then split, those with a 0 first and each half in its old order, and level 1 holds
// their next bit. The numbers of a range that have the same bit are therefore a range of the next level,
// whose ends follow from how many bits are set before the old ends.
#pragma once

#include <vector>

#include "aggregate/ranked_bits.hpp"

namespace condjoin {

class WaveletMatrix {
 public:
  struct Level {
    RankedBits bits;
    uint32_t zeros;
  };

  // No number is above `largest`. Built in parallel.
  WaveletMatrix(Buffer<uint32_t> numbers, uint32_t largest);

  // Each answers at most kBlockRows questions about the ranges [begins[i], ends[i]), a level at a time so
  // that their cache misses overlap, and overwrites all three arrays.

  // Replaces each k, which counts from 0 and is below its range's length, with that smallest number.
  void kth_smallest(size_t count, uint32_t* begins, uint32_t* ends, uint32_t* ks) const;
  // Replaces each limit, which is at most `largest`, with how many numbers are below it.
  void count_below(size_t count, uint32_t* begins, uint32_t* ends, uint32_t* limits) const;

 private:
  std::vector<Level> levels_;
};

}  // namespace condjoin
