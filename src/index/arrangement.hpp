// The right rows that can match, in some order within their groups, with their keys in that order. Indexes
// are built on one, and several can share it.
#pragma once

#include "index/row_order.hpp"
#include "keys/right_keys.hpp"

namespace condjoin {

class Arrangement {
 public:
  // In order of row. Nothing moves unless there are groups.
  static std::shared_ptr<const Arrangement> by_row(std::shared_ptr<const RightKeys> right);
  // In order of one dimension's key, and then of row. What order the rows already have is used: ascending
  // keys cost O(m) for m right rows, and so do nearly ascending or descending ones.
  static std::shared_ptr<const Arrangement> by_key(std::shared_ptr<const RightKeys> right, size_t dimension,
                                                   bool descending = false);
  // `rows` are in order of group.
  Arrangement(std::shared_ptr<const RightKeys> right, Buffer<Row> rows);
  // `keys` are in that order already, or are empty if no row has moved.
  Arrangement(std::shared_ptr<const RightKeys> right, RowOrder order, KeyColumns keys);

  const RightKeys& right() const { return *right_; }
  const std::shared_ptr<const RowOrder>& order() const { return order_; }
  // May copy columns that were read in place; `view` never does.
  const KeyColumns& keys() const { return is_unmoved() ? right_->keys() : keys_; }
  KeyView view(size_t dimension) const {
    return is_unmoved() ? right_->view(dimension) : KeyView{keys_[dimension]};
  }
  // Whether no dimension's keys ever fall within a group. The first call makes one pass, or less if they do.
  bool ascends_in_all() const;

 private:
  bool ascends(size_t dimension) const;
  bool is_unmoved() const { return order_->unmoved; }

  std::shared_ptr<const RightKeys> right_;
  std::shared_ptr<const RowOrder> order_;
  KeyColumns keys_;
  mutable Once<bool> ascends_in_all_;
};

}  // namespace condjoin
