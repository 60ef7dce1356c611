// Tests stretches of an index against boxes, in the dimensions that a search has not settled. All of them are
// tested in one pass, a vector at a time, with no mask in memory. The cost is linear in the stretches.
#pragma once

#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"

namespace condjoin {

// The positions that may match each box of a block, as a few ranges in order of position. A range is empty
// unless it begins before it ends, and even then begins inside the index or at its end.
struct Candidates {
  static constexpr size_t kMostPerBox = 6;

  size_t per_box = 1;
  alignas(64) uint32_t begins[kMostPerBox][kBlockRows];
  alignas(64) uint32_t ends[kMostPerBox][kBlockRows];
};

inline constexpr size_t kNoDimension = SIZE_MAX;

// Tests every dimension but `settled`, which may be kNoDimension.
void refine(const Candidates& candidates, const KeyColumns& keys, size_t settled, const Boxes& boxes,
            Goal goal, Pieces& out);

// Bit i of `words` says whether keys[i] - low <= width. Writes whole words, and reads as many keys as they
// have bits, so the keys need a Buffer's slack.
void test_keys(KeyArray keys, size_t count, uint64_t low, uint64_t width, uint64_t* words);

}  // namespace condjoin
