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

// The positions [begin, end) of some keys, which ascend there.
struct AscendingKeys {
  KeyView keys;
  size_t begin, end;
};

// Fewer targets are not worth a merge.
inline constexpr size_t kLeastMergedTargets = 32;
// Targets still merge if at most one in this many is out of order.
inline constexpr size_t kTargetsPerLateOne = 8;

// Sets places[i] to the first position whose key is above targets[i], or to the end. It serves where the keys
// are very few, or where the targets ascend or descend, but for a few, and lie about as densely as the keys:
// under 1 ns a target. Otherwise it returns false. `cursor` is a guess at the first place, and becomes the
// last.
bool place_by_merging(AscendingKeys among, std::span<const uint64_t> targets, uint32_t& cursor,
                      uint32_t* places);

}  // namespace condjoin
