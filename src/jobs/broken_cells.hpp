// A worksheet's error cells, and its formulas with no stored value. To filters and in output they are null.
// A join would take such a null for a missing key or an open end, so there they are errors.
//
// The steps do not track which row of the sheet a row came from. So a sheet with broken cells in a column
// that a join compares is read once more, with a column that marks them, and the rows that are left are
// checked.
#pragma once

#include <map>

#include "jobs/step.hpp"

namespace condjoin {

// Sees the batches of one pass over a source, in which a broken cell is the empty string (io/sheet_text.hpp).
class BrokenCells {
 public:
  // If there are `marked_columns`, batches get a last column that describes a row's broken cell in those.
  BrokenCells(const SourceReader& reader, std::vector<size_t> marked_columns);

  // The batch with nulls for the broken cells.
  Table to_nulls(Table batch);
  void add_to(Report& report) const;

 private:
  struct InColumn {
    std::vector<BrokenCell> cells;
    size_t seen = 0;
  };

  std::map<size_t, InColumn> by_column_;
  std::vector<size_t> marked_columns_;
};

// The positions of those of `names` whose columns have broken cells.
std::vector<size_t> columns_with_broken_cells(const SourceReader& reader, std::span<const std::string> names);

// Throws `cell-broken` at the first row that BrokenCells has marked.
StepPtr make_broken_cell_check(const Source& source);

}  // namespace condjoin
