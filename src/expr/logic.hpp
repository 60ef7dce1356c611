// Tests, and the logic of three values that joins them. Each gives booleans.
#pragma once

#include "expr/cell_test.hpp"
#include "expr/values.hpp"

namespace condjoin::ops {

// A later part is asked only about the rows that the earlier ones leave open.
Values all_of(std::vector<Values> parts);
Values any_of(std::vector<Values> parts);
Values opposite_of(const Values& test);

Values is_missing(const Values& values);

// Exact, whatever the two domains. Throws `types-incomparable`.
Values compare(Values a, Op op, Values b);
// Equal, or both missing.
Values not_distinct(const Values& a, const Values& b);

// A test of a column's cells as they are stored; it is missing where they are. `name` tells it from others.
Values test_cells(const Values& plain_column, std::string_view name, CellTestPtr test);

// A test that is missing where `values` are, and otherwise true for the rows that narrow(block, count, mask)
// keeps. Block is the kind that holds the values.
template <class Block, class Narrow>
Values test_blocks(const Values& values, std::string_view name, Narrow narrow);

// Clears the bits of the flagged rows. `flags` is changed, and has room for a whole block.
void drop_flagged(uint8_t* flags, size_t count, uint64_t* mask);

// Lets narrow() clear bits of `is_true`, and gives those to `is_false`, unless that is null.
template <class Narrow>
void split_rows(size_t count, uint64_t* is_true, uint64_t* is_false, const Narrow& narrow) {
  const size_t words = ceil_div(count, 64);
  if (is_false) std::copy_n(is_true, words, is_false);
  narrow();
  for (size_t word = 0; is_false && word < words; ++word) is_false[word] &= ~is_true[word];
}

template <class Block, class Narrow>
Values test_blocks(const Values& values, std::string_view name, Narrow narrow) {
  Values result = boolean_shape();
  result.reader =
      Values::Test([narrow](Inputs in, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
        const Scratch<Block> read;
        in[0]->read(block, *read);
        uint8_t missing[kBlockRows];
        flag_missing(*read, block.count, missing);
        drop_flagged(missing, block.count, is_true);
        split_rows(block.count, is_true, is_false, [&] { narrow(*read, block.count, is_true); });
      });
  return node(std::move(result), name, {values});
}

}  // namespace condjoin::ops
