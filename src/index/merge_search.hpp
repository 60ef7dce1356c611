// Ranks a block of targets among ascending keys by reading the keys in order, as a merge join does.
#pragma once

#include "keys/right_keys.hpp"

namespace condjoin {

// The first position in [begin, end) that fails a test which passes up to some point, or `end`.
template <class Passes>
size_t first_failing(size_t begin, size_t end, const Passes& passes) {
  while (begin < end) {
    const size_t middle = begin + (end - begin) / 2;
    if (passes(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// Sets counts[i] to the number of keys at or below targets[i], unless groups[i] is kNoGroup. It serves where
// the keys are very few, or where the targets ascend or descend, but for a few, and lie about as densely as
// the keys: about 1 ns a target. Otherwise it returns false. `cursor` is a guess at the first count, and
// becomes the last.
bool count_by_merging(KeyView keys, size_t size, std::span<const uint64_t> targets, const uint32_t* groups,
                      uint32_t& cursor, uint32_t* counts);

}  // namespace condjoin
