// Finds where a block of targets falls in stretches of an array that are each sorted.
//
// The search is 16-ary, as in a static B+ tree: level k holds the last key of every 16^k, whatever the
// stretches are, and a step compares 16 of them at once. All searches of a block take each step together, so
// their cache misses overlap; no step branches, and the keys' distribution does not matter. Where the array
// is one long stretch, a directory of the keys' leading bits stands in for the upper levels wherever the keys
// are spread evenly, so that most searches take one step.
#pragma once

#include <atomic>

#include "keys/left_boxes.hpp"

namespace condjoin {

// Threads may share one.
class SortedSearch {
 public:
  enum class Order { ascending_throughout, ascending_in_stretches, descending_in_stretches };
  static Order ascending_in(size_t stretches) {
    return stretches == 1 ? Order::ascending_throughout : Order::ascending_in_stretches;
  }

  // The keys must outlive this object. Nothing is built until the searches have made it worth it.
  SortedSearch(KeyView keys, size_t size, Order order) : keys_(keys), size_(size), order_(order) {}

  // Moves each positions[i] past the keys in [positions[i], ends[i]) that do not come after targets[i].
  // `count` is at most kBlockRows.
  void skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions, const uint32_t* ends) const;

  // The rest is for ascending keys.

  // skip_up_to, but quicker where at most one key before each end comes after its target, as where ranges
  // are disjoint.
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
    // Entry b is the first position whose key, less `least`, has leading bits of at least b. May be empty.
    Buffer<uint32_t> directory;
    uint64_t least = 0;
    int shift = 0;
  };

 private:
  std::shared_ptr<const Levels> build_levels() const;
  void build_directory(Levels& levels) const;

  KeyView keys_;
  size_t size_;
  Order order_;
  mutable Once<Levels> levels_;
  mutable std::atomic<size_t> searched_ = 0;
};

}  // namespace condjoin
