#pragma once

#include "keys/left_boxes.hpp"

namespace condjoin {

// Searches stretches of an array that are each sorted. Level k holds the last key of every 16^k, whatever the
// stretches are, and a step compares 16 of them at once. All searches of a block take each step together, so
// their cache misses overlap; no step branches, and the keys' distribution does not matter.
class SortedSearch {
 public:
  // `keys` must outlive this object.
  SortedSearch(KeyArray keys, size_t size, bool descending = false);

  // Moves each positions[i] past the keys in [positions[i], ends[i]) that do not come after targets[i].
  // `count` is at most kBlockRows.
  void skip_up_to(size_t count, const uint64_t* targets, uint32_t* positions, const uint32_t* ends) const;

  // For ascending keys. Narrows each group's range [begins[i], ends[i]) to its box in `dimension`. With
  // `all_but_one` the two cross: the matches are those before ends[i] and those from begins[i] on.
  void narrow(const Boxes& boxes, size_t dimension, Shape shape, uint32_t* begins, uint32_t* ends) const;

 private:
  std::vector<KeyArray> levels_;
  std::vector<Buffer<std::byte>> samples_;
  bool descending_;
};

}  // namespace condjoin
