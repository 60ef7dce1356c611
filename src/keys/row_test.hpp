#pragma once

#include "keys/axis.hpp"

namespace condjoin {

// A comparison whose operands are in one table.
class RowTest {
 public:
  explicit RowTest(const Comparison& comparison);

  // Sets the group of each of at most kBlockRows rows that fails to kNoGroup.
  void apply(size_t begin, size_t count, uint32_t* groups) const;

 private:
  void compare_text(size_t begin, size_t count, uint8_t* orders) const;
  void compare_keys(size_t begin, size_t count, uint8_t* orders) const;

  Comparison comparison_;
  std::unique_ptr<Axis> axis_;
  std::unique_ptr<Locator> subject_, bound_;
};

// 1 for each row that passes all `conditions`, which name only left columns, and 0 for the others.
Buffer<uint8_t> test_rows(const Conditions& conditions, const Table& table);

}  // namespace condjoin
