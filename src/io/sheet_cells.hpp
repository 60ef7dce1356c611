// Decides what each cell of a result is in a worksheet. A value that a spreadsheet would change stays text.
#pragma once

#include "arrow/column.hpp"
#include "io/stored_cells.hpp"

namespace condjoin {

// The text of a `time` or `duration` is its number of days, as a worksheet stores it.
enum class SheetType : int8_t { text, number, boolean, date, timestamp, time, duration };

// Both give a struct column, with each cell's SheetType as "type" and its spelling as "text".
Column sheet_cells(const Column& column);
// For a text column of a workbook or of JSON lines, where each cell keeps the type that it had.
Column sheet_cells(const Column& text, const StoredTypes& stored);

}  // namespace condjoin
