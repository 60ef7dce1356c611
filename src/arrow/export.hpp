// Handing tables out through the Arrow C stream interface.
#pragma once

#include <functional>
#include <optional>

#include "arrow/column.hpp"
#include "condjoin/arrow_abi.hpp"

namespace condjoin {

// A stream of the tables that `next` returns until it returns nothing. They have the columns of `shape`.
// Nothing is copied. What `next` throws becomes the stream's error.
void export_stream(Table shape, std::function<std::optional<Table>()> next, ArrowArrayStream* out);

void export_table(Table table, ArrowArrayStream* out);

}  // namespace condjoin
