#include "jobs/broken_cells.hpp"

#include <algorithm>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "io/layout.hpp"

namespace condjoin {
namespace {

std::vector<BrokenCell> broken_cells_in(const SourceReader& reader, size_t column) {
  const std::optional<StoredTypes> stored = reader.stored_types(column);
  return stored ? stored->broken_cells() : std::vector<BrokenCell>();
}

// Keeps the first mark that reaches it.
class FirstMarkStep final : public Step {
 public:
  explicit FirstMarkStep(std::string& first) : first_(first) {}

  void push(const Batch& batch) override {
    for (const std::string_view mark : text_cells(batch.table.columns.back())) {
      if (first_.empty()) first_ = mark;
    }
  }

 private:
  std::string& first_;
};

}  // namespace

BrokenCells::BrokenCells(const SourceReader& reader, std::vector<size_t> marked_columns)
    : marked_columns_(std::move(marked_columns)) {
  for (size_t column = 0; column < reader.names().size(); ++column) {
    std::vector<BrokenCell> cells = broken_cells_in(reader, column);
    if (!cells.empty()) by_column_[column] = {std::move(cells)};
  }
}

Table BrokenCells::to_nulls(Table batch) {
  std::vector<std::string> marks(marked_columns_.empty() ? 0 : batch.rows);
  for (auto& [position, broken] : by_column_) {
    Column& column = batch.columns[position];
    const bool is_marked = std::ranges::count(marked_columns_, position) > 0;
    std::vector<std::string_view> cells = text_cells(column);
    for (size_t row = 0; row < cells.size() && broken.seen < broken.cells.size(); ++row) {
      if (!cells[row].data() || !cells[row].empty()) continue;
      if (is_marked && marks[row].empty()) marks[row] = broken.cells[broken.seen].describe();
      ++broken.seen;
      cells[row] = {};
    }
    column = column.with_data(make_type("U"), make_text_column("", make_type("U"), cells).chunks());
  }
  if (!marked_columns_.empty()) {
    const std::vector<std::string_view> views(marks.begin(), marks.end());
    batch.columns.push_back(make_text_column("(broken cell)", make_type("U"), views));
  }
  return batch;
}

void BrokenCells::add_to(Report& report) const {
  if (by_column_.empty()) return;
  size_t count = 0;
  for (const auto& [position, broken] : by_column_) count += broken.cells.size();
  report.notes.push_back(fmt::format("Read {} cell(s) without a value as null: {}.", with_commas(count),
                                     by_column_.begin()->second.cells.front().describe()));
}

std::string BrokenCellChecks::find(const Selection& selection, const std::vector<std::string>& names) const {
  if (selection.source.kind != SourceKind::excel) return "";
  const SourceReader& reader = sources_.open(selection.source);
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    const std::optional<size_t> column = find_loosely(reader.names(), name);
    if (column && !broken_cells_in(reader, *column).empty()) columns.push_back(*column);
  }
  std::string first;
  if (!columns.empty()) run_marked_(selection, columns, std::make_unique<FirstMarkStep>(first));
  return first;
}

void BrokenCellChecks::refuse(const Selection& selection, const std::vector<std::string>& names) const {
  const std::string cell = find(selection, names);
  if (cell.empty()) return;
  fail(
      ErrorKind::value, "cell-broken",
      "In {}, cell {}, and a join needs its value. Correct the cell, or have a spreadsheet program calculate "
      "and save the workbook, or leave the row out with `where`.",
      selection.source.label(), cell);
}

void BrokenCellChecks::refuse_in_joins(const Section& section) const {
  for (size_t i = 0; i < section.joins.size(); ++i) {
    const JoinSpec& join = section.joins[i];
    refuse(join.with, join.key_columns(Side::right));
    // A join's left side has the columns of the section's source, and then those of the joins before it.
    for (const std::string& name : join.key_columns(Side::left)) {
      const Selection* owner = &section.source;
      for (size_t before = 0; before < i && !find_loosely(sources_.open(owner->source).names(), name);
           ++before)
        owner = &section.joins[before].with;
      refuse(*owner, {name});
    }
  }
}

void BrokenCellChecks::warn_of_output(const Section& section, Report& report) const {
  const auto warn = [&](const Selection& selection, const ColumnNames& written) {
    if (selection.source.kind != SourceKind::excel) return;
    const std::string cell = find(selection, written.value_or(sources_.open(selection.source).names()));
    if (cell.empty()) return;
    report.warnings.push_back(
        {"cell-broken", fmt::format("The workbook's cell {}, so it is written as null. Correct it, or have a "
                                    "spreadsheet program calculate and save the workbook.",
                                    cell)});
  };
  warn(section.source, section.select);
  for (const JoinSpec& join : section.joins) {
    const ColumnNames carried = join.carried_columns(Side::right);
    if (!carried || !carried->empty()) warn(join.with, section.select ? section.select : carried);
  }
}

}  // namespace condjoin
