#include "io/stored_cells.hpp"

#include "base/error.hpp"
#include "io/delimited_reader.hpp"
#include "io/text_writer.hpp"

namespace condjoin {

void StoredCells::set(size_t column, std::string_view text, Stored stored) {
  if (column >= row_.size()) {
    row_.resize(column + 1);
    string_rows_end_.resize(column + 1);
  }
  append_delimited(text, ',', row_[column]);
  row_width_ = std::max(row_width_, column + 1);
  if (stored == Stored::string) string_rows_end_[column] = rows_ + 1;
}

size_t StoredCells::column_named(std::string_view name) {
  if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
  if (names_.size() == kMaxTextColumns) {
    fail(ErrorKind::value, "limit-exceeded", "The objects have over {} different keys. Is it a table?",
         with_commas(kMaxTextColumns));
  }
  positions_.emplace(name, names_.size());
  names_.emplace_back(name);
  return names_.size() - 1;
}

void StoredCells::end_row(bool keep_if_blank) {
  if (row_width_ == 0 && !keep_if_blank) return;
  for (size_t column = 0; column < row_width_; ++column) {
    if (column > 0) text_ += ',';
    text_ += row_[column];
    row_[column].clear();
  }
  text_ += '\n';
  row_width_ = 0;
  ++rows_;
}

std::string StoredCells::take_text() { return std::exchange(text_, {}); }

}  // namespace condjoin
