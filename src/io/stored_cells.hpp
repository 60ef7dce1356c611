// In a workbook or in JSON lines, every cell has a type of its own. Such a file is read as text, so that
// filters and joins treat it as they treat CSV. What is here remembers the types, for output to restore.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "arrow/type.hpp"

namespace condjoin {

// What a file stored in a cell. Values other than strings are spelled as JSON or ISO 8601 has them.
enum class Stored {
  string,
  boolean,
  integer,       // that a float64 holds too
  wide_integer,  // that only an int64 holds
  real,          // a number whose digits a float64 holds
  long_number,   // any other number
  date,
  timestamp,
  time,
  duration,  // such as 250:00:00
  nested,    // a JSON array or object
};
inline constexpr size_t kStoredTypes = 11;

bool is_number(Stored type);

// The type of the value that is spelled as `text`, or `string` if no value is. A duration gives `time`.
Stored type_by_spelling(std::string_view text);

// A worksheet's cell that has no value: an error, or a formula that was never calculated.
struct BrokenCell {
  size_t row = 0;  // on the sheet, from 0
  size_t column = 0;
  std::string error;  // such as #REF!; empty for a formula

  // For messages: "B2 is the error #REF!".
  std::string describe() const;
};

// What one column stored. Rows are counted as in the file's text. Where the header lies is not known while
// the cells are added, so every question takes the first row that it is about.
class StoredColumn {
 public:
  // Rows must not descend.
  void add(size_t row, Stored type);
  // Needed for the strings of a column that has other values too, to tell the string "12" from a number.
  void remember_string(size_t row, std::string_view text);
  void add_broken(size_t row, BrokenCell cell) { broken_.emplace_back(row, std::move(cell)); }
  // Adds the types of `later`, whose row 0 is `first_row` here.
  void append(const StoredColumn& later, size_t first_row);

  bool has(Stored type, size_t first_row) const { return rows_end_[static_cast<size_t>(type)] > first_row; }
  // Whether it has anything other than strings.
  bool has_values(size_t first_row) const;
  bool has_string(std::string_view text, size_t first_row) const;
  std::vector<BrokenCell> broken_cells(size_t first_row) const;

 private:
  std::array<size_t, kStoredTypes> rows_end_{};  // one past the last row of each type
  // Likewise for each string that is spelled like a value.
  std::map<std::string, size_t, std::less<>> string_rows_end_;
  std::vector<std::pair<size_t, BrokenCell>> broken_;
};

// What a whole sheet, or a file of JSON lines, stored.
struct StoredCells {
  std::vector<StoredColumn> columns;
  std::vector<std::string> keys;  // of JSON lines, one for each column
  std::string sheet;              // its name, if the workbook has several

  const std::vector<std::string>& names() const { return keys; }
};

// The types of the cells in a column of a result. An outer join fills one from several files.
class StoredTypes {
 public:
  // Adds a column of `cells`, which must outlive this, from `first_row` on.
  void add(const StoredCells& cells, size_t column, size_t first_row);
  void add(const StoredTypes& other) {
    columns_.insert(columns_.end(), other.columns_.begin(), other.columns_.end());
  }

  bool has(Stored type) const;
  // The one Arrow type that holds every cell, or null if that is text.
  TypePtr common_type() const;
  // A text that was stored both as a string and as a value counts as a string.
  Stored of(std::string_view cell) const;
  // In the order of their rows.
  std::vector<BrokenCell> broken_cells() const;

 private:
  struct FileColumn {
    const StoredColumn* column;
    size_t first_row;
    bool has_only_strings;
  };

  bool has_only(std::initializer_list<Stored> types) const;

  std::vector<FileColumn> columns_;
};

}  // namespace condjoin
