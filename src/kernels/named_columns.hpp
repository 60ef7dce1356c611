// Leaves out the columns that nothing will read, before rows are gathered.
#pragma once

#include <algorithm>

#include "arrow/column.hpp"

namespace condjoin {

// Names may repeat, and need not be the table's.
inline Table only_named(Table table, const std::vector<std::string>& names) {
  std::erase_if(table.columns,
                [&](const Column& column) { return std::ranges::count(names, column.name) == 0; });
  return table;
}

}  // namespace condjoin
