// Keeps or drops the rows of one column by a list, as filter_in does.
#pragma once

#include "expr/list_audit.hpp"

namespace condjoin {

struct Membership {
  RowMask rows;
  std::optional<Warning> warning;
};

// The rows whose cell is in `keys` or, if `anti`, the others.
Membership select_members(const Column& column, const KeySet& keys, bool anti);

}  // namespace condjoin
