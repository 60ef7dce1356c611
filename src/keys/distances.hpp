#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// Throws `types-incomparable` unless the values of the two columns have distances between them.
void require_distances(const Column& value, const Column& target);

// 1 where above - value < value - below, in the arithmetic of conditions; 0 where not, or if one is missing.
Buffer<uint8_t> nearer_above(const Column& value, const Column& below, const Column& above);

}  // namespace condjoin
