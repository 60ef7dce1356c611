// `validate` for rows whose matches are spread over several shards.
#pragma once

#include "arrow/column.hpp"
#include "expr/tree.hpp"

namespace condjoin {

// `ids` are positions in the whole table, and may repeat. Throws `validation-failed` for the first whose
// counts add up to more than one. They are one partition's, and it takes memory for their whole range.
void require_one_match(Side side, std::span<const int64_t> ids, std::span<const uint32_t> counts);

}  // namespace condjoin
