// Sets of texts: a bit filter rules out most cells, and a hash table decides the rest.
#pragma once

#include "expr/cell_test.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {

// Keeps the cells whose bytes are in `members`: strings, binaries or fixed-width values.
CellTestPtr make_text_set(std::shared_ptr<const TextTable> members);

}  // namespace condjoin
