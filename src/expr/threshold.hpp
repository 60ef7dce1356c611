#pragma once

#include <atomic>

#include "compat/entry.hpp"
#include "expr/cell_test.hpp"

namespace condjoin {

// Whether cells of `type` are compared as they are stored. Others are read from their text form.
bool is_stored_number(const Type& type);

// lt, le, gt or ge against `number`, which parse_number reads. A cell that is no number passes, and sets
// `met_non_number`: whether that is an error depends on the other entries.
CellTestPtr make_threshold(const Type& type, EntryOp comparison, const std::string& number,
                           std::atomic<bool>& met_non_number);

}  // namespace condjoin
