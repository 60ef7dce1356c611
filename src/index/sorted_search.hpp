// Finds where a block of targets falls in stretches of an array that are each sorted.
// It merges (merge_search.hpp) where the targets are in order too, and otherwise searches (search_steps.hpp).
#pragma once

#include <atomic>

#include "base/once.hpp"
#include "index/search_steps.hpp"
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

  // `cursor`, unless null, is any position. If the targets are in order, it is best left by the block before.
  void run(Searches searches, Expected expected = Expected::anywhere, uint32_t* cursor = nullptr) const;

  // For ascending keys: narrows each group's range [begins[i], ends[i]) to its box in `dimension`. Under `!=`
  // the two cross: the matches are those before ends[i] and those from begins[i] on.
  void narrow(const Boxes& boxes, size_t dimension, uint32_t* begins, uint32_t* ends) const;

 private:
  void search(Searches searches, Expected expected) const;
  std::shared_ptr<const SearchTree> build_tree() const;
  void build_directory(SearchTree& tree) const;

  KeyView keys_;
  size_t size_;
  Order order_;
  mutable Once<SearchTree> tree_;
  mutable std::atomic<size_t> searched_ = 0;
};

}  // namespace condjoin
