#include "io/sheet_text.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "io/text_writer.hpp"

namespace condjoin {

void check_sheet_text(size_t bytes, std::string_view file) {
  constexpr size_t kMaxTextBytes = size_t{512} << 20;
  if (bytes <= kMaxTextBytes) return;
  fail(ErrorKind::value, "limit-exceeded", "The cells of {} hold over {} of text. Save the sheet as CSV.",
       file, byte_size(kMaxTextBytes));
}

SheetText::SheetText(SheetSurvey survey, size_t first_column, bool keeps_blank_rows, std::string file)
    : survey_(std::move(survey)),
      first_column_(first_column),
      keeps_blank_rows_(keeps_blank_rows),
      file_(std::move(file)) {
  std::ranges::sort(survey_.broken_cells, std::greater(), &BrokenCell::row);
  std::ranges::sort(survey_.merged_cells, std::greater(), &MergedCell::row);
  for (const BrokenCell& cell : survey_.broken_cells) first_column_ = std::min(first_column_, cell.column);
}

SheetText::Cell& SheetText::cell_at(size_t column) {
  row_.resize(std::max(row_.size(), column - first_column_ + 1));
  return row_[column - first_column_];
}

void SheetText::set(size_t column, std::string text, Stored type) {
  cell_at(column) = {.is_blank = false, .text = std::move(text), .type = type};
}

void SheetText::set_error(size_t column, std::string error) {
  cell_at(column) = {.is_blank = false, .is_broken = true, .text = std::move(error)};
}

void SheetText::end_row() {
  set_surveyed_broken_cells();
  fill_merged_cells();
  if (!row_.empty() || keeps_blank_rows_) write_row();
  row_.clear();
  ++sheet_row_;
}

void SheetText::set_surveyed_broken_cells() {
  std::vector<BrokenCell>& cells = survey_.broken_cells;
  for (; !cells.empty() && cells.back().row == sheet_row_; cells.pop_back())
    set_error(cells.back().column, cells.back().error);
}

// A merged cell holds in all its rows, but only in its first column, so that a title stays one cell. A row
// that has nothing of its own stays blank: it is only the lower part of a tall row.
void SheetText::fill_merged_cells() {
  if (!row_.empty()) {
    std::erase_if(open_merges_, [&](const auto& merge) { return merge.second.last_row < sheet_row_; });
    for (const auto& [column, merge] : open_merges_) cell_at(column) = merge.cell;
  }
  std::vector<MergedCell>& merged = survey_.merged_cells;
  for (; !merged.empty() && merged.back().row == sheet_row_; merged.pop_back()) {
    const size_t column = merged.back().column;
    if (column < first_column_ || column - first_column_ >= row_.size() || cell_at(column).is_blank) continue;
    open_merges_[column] = {cell_at(column), merged.back().last_row};
  }
}

void SheetText::write_row() {
  stored_.columns.resize(std::max(stored_.columns.size(), row_.size()));
  for (size_t i = 0; i < row_.size(); ++i) {
    if (i > 0) text_ += ',';
    const Cell& cell = row_[i];
    StoredColumn& column = stored_.columns[i];
    if (cell.is_broken) {
      append_csv_cell("", text_);
      column.add_broken(rows_written_, {sheet_row_, first_column_ + i, cell.text});
    } else if (!cell.is_blank) {
      check_sheet_text(text_bytes_ += cell.text.size(), file_);
      append_csv_cell(cell.text, text_);
      column.add(rows_written_, cell.type);
      if (cell.type == Stored::string) column.remember_string(rows_written_, cell.text);
    }
  }
  text_ += '\n';
  ++rows_written_;
}

StoredCells SheetText::finish() {
  while (!survey_.broken_cells.empty()) end_row();
  return std::move(stored_);
}

std::string SheetText::take_text() { return std::exchange(text_, {}); }

}  // namespace condjoin
