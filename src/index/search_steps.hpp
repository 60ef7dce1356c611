// The vector loops of SortedSearch.
//
// A long search is 16-ary, as in a static B+ tree: level k holds the last key of every 16^k, whatever the
// stretches are, and a step compares 16 of them at once. A short one is binary, which reads fewer cache
// lines. All searches of a block take each step together, so their cache misses overlap; no step branches,
// and the keys' distribution does not matter. Where the array is one long stretch, a directory of the keys'
// leading bits stands in for the upper levels wherever the keys are spread evenly.
#pragma once

#include "keys/right_keys.hpp"

namespace condjoin {

inline constexpr size_t kStepKeys = 16;

// At most kBlockRows searches. Each moves positions[i] past the keys in [positions[i], ends[i]) that do not
// come after targets[i].
struct Searches {
  size_t count;
  const uint64_t* targets;
  uint32_t* positions;
  const uint32_t* ends;

  Searches slice(size_t begin, size_t end) const {
    return {end - begin, targets + begin, positions + begin, ends + begin};
  }
};

struct SearchTree {
  KeyView keys;
  size_t size;
  bool descending;
  // Level 1 and above.
  KeyColumns samples;
  // A copy of the last keys, with room for a vector to read past them.
  KeyColumns tail;
  size_t tail_begin;
  // Entry b is the first position whose key, less `least`, has leading bits of at least b. May be empty.
  Buffer<uint32_t> directory;
  uint64_t least = 0;
  int shift = 0;
};

// Where most searches are expected to stop.
enum class Expected { anywhere, at_the_end };

void search_tree(const SearchTree& tree, Searches searches, Expected expected);

// Lists the searches whose range does not overlap the one before, and returns their number. Between two of
// those, all ranges lie in one sorted stretch. `out` needs room for kListSlack more than the searches.
size_t list_breaks(Searches searches, uint32_t* out);

// The least position and the greatest end.
std::pair<uint32_t, uint32_t> hull_of(Searches searches);

// Ends each search at its place, or as near as its range allows.
void settle_at(Searches searches, const uint32_t* places);

}  // namespace condjoin
