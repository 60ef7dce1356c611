#pragma once

#include "expr/cell_test.hpp"

namespace condjoin {

// Keeps the cells that equal one of `members`, which are values of `type` as read_words gives them.
CellTestPtr make_word_set(const Type& type, std::span<const uint64_t> members);

// Keeps the cells of a type of up to 64 bits whose text form is in the string column `identifiers`.
CellTestPtr make_text_form_set(const Type& type, const Column& identifiers);

}  // namespace condjoin
