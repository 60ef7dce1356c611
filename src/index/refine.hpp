// Tests stretches of an index against boxes, in the dimensions that a search has not settled. All of them are
// tested in one pass, a vector at a time, with no mask in memory. The cost is linear in the stretches.
#pragma once

#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"

namespace condjoin {

// Positions that may match the box of a block's row. Never empty.
struct Candidates {
  uint32_t box;
  uint32_t begin;
  uint32_t end;
};

// Appends unless the range is empty, without a branch. It writes either way, so the array needs a spare slot.
inline void add_candidates(Candidates*& out, size_t box, uint32_t begin, uint32_t end) {
  *out = {static_cast<uint32_t>(box), begin, end};
  out += begin < end;
}

inline constexpr size_t kNoDimension = SIZE_MAX;

// Tests every dimension but `settled`, which may be kNoDimension. The candidates are in order of box, and
// then of position.
void refine(std::span<const Candidates> candidates, const KeyColumns& keys, size_t settled,
            const Boxes& boxes, Goal goal, Pieces& out);

// Bit i of `words` says whether keys[i] - low <= width. Writes whole words, and reads as many keys as they
// have bits, so the keys need a Buffer's slack.
void test_keys(KeyArray keys, size_t count, uint64_t low, uint64_t width, uint64_t* words);

}  // namespace condjoin
