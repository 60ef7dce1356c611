// Applies a condition on one table to the groups of its rows.
#pragma once

#include "keys/axis.hpp"

namespace condjoin {

class RowTest {
 public:
  // `comparison` has an `only_side`.
  explicit RowTest(const Comparison& comparison) : condition_(comparison.subject) {}

  // Sets the group of each of at most kBlockRows rows that fails to kNoGroup.
  void apply(size_t begin, size_t count, uint32_t* groups) const;

 private:
  ValuesPtr condition_;
};

}  // namespace condjoin
