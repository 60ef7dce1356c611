// Decides how a text column is parsed, from its profile and its file's options. What has two readings is
// settled by the option, else by the column's own cells, else by the file's other columns, else by custom
// where there is one. What is still open is an error that names the option.
#pragma once

#include <functional>

#include "io/column_profile.hpp"
#include "io/file_label.hpp"

namespace condjoin {

// What a text column can be asked to be read as. `number` and `moment` leave the exact type to the cells.
enum class CellType {
  text,
  number,
  integer,
  real,
  decimal,
  moment,
  date,
  timestamp,
  time,
  boolean,
  duration,
  address,
};

// The kind of cell that a type reads.
CellKind kind_read_by(CellType type);

// How a file spells its values, apart from what one column shows.
struct FileSpelling {
  FileLabel file;
  std::optional<DecimalMark> mark;
  std::optional<DayOrder> order;
  std::optional<int> first_year;
  std::optional<char> delimiter;
  // What the columns that hold only numbers, or only dates, show. Each may cost a pass over the file.
  std::function<Evidence()> marks_elsewhere = [] { return Evidence{}; };
  std::function<Evidence()> orders_elsewhere = [] { return Evidence{}; };
};

struct CellFormat {
  TypePtr type;
  DecimalMark mark = DecimalMark::point;
  DayOrder order = DayOrder::day_first;
  int first_year = kUsualFirstYear;
  bool is_address = false;  // then `type` is an int64 for IPv4 alone, or a decimal of 256 bits
  // What `inf` is stored as in a type that has no infinity; -inf is its negative. Without it, inf is refused.
  std::optional<Int128> open_end;
};

// `column` is the column's name. Throws `cell-ambiguous`.
CellFormat choose_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& spelling,
                         std::string_view column);

// Whether a float64 would round some whole number, and a decimal holds every cell.
bool needs_decimal(const Digits& digits);
TypePtr decimal_type(int scale);

}  // namespace condjoin
