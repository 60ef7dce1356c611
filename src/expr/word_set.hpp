// Sets of values of up to 64 bits. A few are compared one by one. More are held in a bitmap if they lie
// close together, and otherwise in a hash table behind a bit filter.
#pragma once

#include "expr/cell_test.hpp"

namespace condjoin {

class WordTest : public CellTest {
 public:
  // The same test of `count` values that are 64 bits wide already, and readable up to a multiple of 64.
  virtual void keep_members(const void* values, size_t count, uint64_t* mask) const = 0;
};

// Keeps the cells that equal one of `members`, which are values of `type` as read_words gives them.
std::shared_ptr<const WordTest> make_word_set(const Type& type, std::span<const uint64_t> members);

// Keeps the cells of a type of up to 64 bits whose text form is in the string column `identifiers`.
CellTestPtr make_text_form_set(const Type& type, const Column& identifiers);

}  // namespace condjoin
