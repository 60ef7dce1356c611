// Turning a text column into a typed one.
#pragma once

#include "io/profile.hpp"

namespace condjoin {

// What a user can ask a text column to be read as.
enum class CellType { text, number, integer, real, decimal, moment, date, timestamp, time, boolean };

// How one file spells its values, as far as that is known before looking at a column.
struct FileSpelling {
  std::optional<DecimalMark> mark;
  std::optional<DayOrder> order;
  char delimiter = ',';
  Evidence marks;  // from all of the file's columns that are parsed
  Evidence orders;
};

struct CellFormat {
  TypePtr type;
  DecimalMark mark = DecimalMark::point;
  DayOrder order = DayOrder::day_first;
};

// `column` names it in errors: "column 'day' of sales.csv". Throws `cell-ambiguous`.
CellFormat choose_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& file,
                         std::string_view column);

// The first cell that is neither missing nor of the wanted type.
struct UnparsableCell {
  std::string text;
};

// Throws UnparsableCell.
Column parse_cells(const Column& text, const CellFormat& format);

// The same text, with each number in its plain spelling: 1.234,5 becomes 1234.5.
Column undress_numbers(const Column& text, DecimalMark mark);

// A column of string views with its text copied out, so that it no longer holds whole blocks of a file and
// every library can write it. Other columns are returned as they are.
Column compact_text(const Column& column);

}  // namespace condjoin
