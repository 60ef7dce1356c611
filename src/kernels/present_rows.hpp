// Tells rows from padding (kNoRow), a vector at a time.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

size_t count_present(std::span<const Row> rows);

// A bit for each of up to 64 rows, set unless the row is padding.
uint64_t present_bits(std::span<const Row> rows);

}  // namespace condjoin
