#pragma once

#include "filter/cell_test.hpp"

namespace condjoin {

// Keeps the cells that read_words reads as one of `members`.
CellTestPtr make_word_set(std::span<const uint64_t> members);

// Keeps the cells of a type of up to 64 bits whose text form is in the string column `identifiers`.
CellTestPtr make_word_set(const Type& type, const Column& identifiers);

}  // namespace condjoin
