// Which parts of a stored table a join need not read. A part is a row group or a partition, of which only the
// least and the greatest value of a column are known. The question is itself a join, of those ranges with the
// other side's rows, so values compare exactly as they will in the real one.
#pragma once

#include "plan/request.hpp"

namespace condjoin {

// Whether the result and every message stay the same without the rows of `side` that match nothing.
bool ignores_unmatched_rows(const JoinRequest& request, Side side);

// Conditions on a left table of ranges, with the columns `least` and `greatest`, and on `other` as the right
// table. If a row of `side` matches a row of `other`, so does any range that holds the row's value of
// `column`. There are none unless `column` stands alone on one side of a comparison.
Conditions conditions_on_range(const Conditions& conditions, Side side, std::string_view column,
                               const Table& other);

}  // namespace condjoin
