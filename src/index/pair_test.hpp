// Tests pairs against a condition that no index can settle. They are collected, and tested a block at a time.
#pragma once

#include "expr/cell_test.hpp"
#include "expr/values.hpp"
#include "index/row_order.hpp"
#include "kernels/fetch.hpp"

namespace condjoin {

class PairTest {
 public:
  // `condition` is read at pairs: see expr/pair_values.hpp.
  PairTest(const Values& condition, const RowOrder& order) : condition_(condition), order_(order) {}

  // Calls pass(left row, position) for each pair that passes, in order, now or in a later call.
  template <class Pass>
  void add(Row row, uint32_t position, const Pass& pass) {
    left_[count_] = row;
    positions_[count_] = position;
    if (++count_ == kBlockRows) flush(pass);
  }

  template <class Pass>
  void flush(const Pass& pass) {
    const size_t count = std::exchange(count_, 0);
    if (count == 0) return;
    check_interrupt();
    Row right[kBlockRows];
    if (!order_.unmoved) fetch(order_.rows.data(), order_.size, {positions_, count}, right);
    uint64_t passing[kMaskWords];
    set_rows(count, passing);
    condition_.test({.count = count, .left = left_, .right = order_.unmoved ? positions_ : right}, passing);
    for (size_t at = 0; at < count; at += 64)
      for_each_bit(passing[at / 64], [&](uint32_t bit) { pass(left_[at + bit], positions_[at + bit]); });
  }

 private:
  const Values& condition_;
  const RowOrder& order_;
  Row left_[kBlockRows];
  uint32_t positions_[kBlockRows];
  size_t count_ = 0;
};

}  // namespace condjoin
