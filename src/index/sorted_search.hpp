// Finds where a block of targets falls in stretches of an array that are each sorted.
//
// The search is 16-ary, as in a static B+ tree: level k holds the last key of every 16^k, whatever the
// stretches are, and a step compares 16 of them at once. All searches of a block take each step together, so
// their cache misses overlap; no step branches, and the keys' distribution does not matter.
#pragma once

#include <atomic>

#include "keys/left_boxes.hpp"

namespace condjoin {

// Threads may share one.
class SortedSearch {
 public:
  // The keys must outlive this object. Nothing is built until the searches have made it worth it.
  SortedSearch(KeyView keys, size_t size, bool descending = false)
      : keys_(keys), size_(size), descending_(descending) {}

  // Moves each positions[i] past the keys in [positions[i], ends[i]) that do not come after targets[i].
  // `count` is at most kBlockRows.
  void skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions, const uint32_t* ends) const;

  // The rest is for ascending keys.

  // A first move that leaves skip_up_to one step, where the answers lie just before the ends.
  void skip_nearly_to_ends(size_t count, const uint64_t* targets, uint32_t* positions,
                           const uint32_t* ends) const;

  // For keys that are one stretch: counts the keys at or below the target of each box that has a group, by
  // reading the keys in order. Returns false where a search is quicker. `cursor` is any position, and is
  // left near the answer for the last target.
  bool merge(const Boxes& boxes, const uint64_t* targets, uint32_t& cursor, uint32_t* counts) const;

  // Narrows each group's range [begins[i], ends[i]) to its box in `dimension`. Under `!=` the two cross: the
  // matches are those before ends[i] and those from begins[i] on.
  void narrow(const Boxes& boxes, size_t dimension, uint32_t* begins, uint32_t* ends) const;

  // Level 1 and above, and a copy of the last keys with room for a vector to read past them.
  struct Levels {
    KeyColumns samples;
    KeyColumns tail;
    size_t tail_begin;
  };

 private:
  std::shared_ptr<const Levels> build_levels() const;

  KeyView keys_;
  size_t size_;
  bool descending_;
  mutable Once<Levels> levels_;
  mutable std::atomic<size_t> searched_ = 0;
};

}  // namespace condjoin
