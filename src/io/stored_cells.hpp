#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace condjoin {

// Turns the loosely typed cells of a workbook or of JSON lines into comma-separated text, so that one reader
// serves them all, and remembers which cells were stored as strings.
class StoredCells {
 public:
  enum class Stored { value, string };

  // Sets a cell of the current row. Cells that are not set are null.
  void set(size_t column, std::string_view text, Stored stored);
  // The position of the column with this name, which is added if it is new.
  size_t column_named(std::string_view name);
  void end_row(bool keep_if_blank);
  // The text of the rows that were ended since the last call.
  std::string take_text();

  const std::vector<std::string>& names() const { return names_; }
  bool has_strings(size_t column, size_t from_row) const {
    return column < string_rows_end_.size() && string_rows_end_[column] > from_row;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, size_t, std::less<>> positions_;
  std::vector<size_t> string_rows_end_;
  std::vector<std::string> row_;
  size_t row_width_ = 0;
  size_t rows_ = 0;
  std::string text_;
};

}  // namespace condjoin
