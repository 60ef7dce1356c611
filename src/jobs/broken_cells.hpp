// Broken cells are a worksheet's error cells, and its formulas with no stored value. To filters they are
// null, and in output too, with a warning. A join would take such a null for a missing key or an open end,
// so there they are errors.
//
// The steps do not track which row of the sheet a row came from. So a sheet with broken cells in a column
// that a join compares is read once more, with a column that marks them. A mark that passes the filters
// is an error.
#pragma once

#include <functional>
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

class BrokenCellChecks {
 public:
  // Pushes a selection's rows, with the marks of BrokenCells for those columns, to the step.
  using RunMarked = std::function<void(const Selection&, const std::vector<size_t>&, StepPtr)>;

  BrokenCellChecks(Sources& sources, RunMarked run_marked)
      : sources_(sources), run_marked_(std::move(run_marked)) {}

  // These throw `cell-broken`: for a cell of the named columns, or for one that a join reads.
  void refuse(const Selection& selection, const std::vector<std::string>& names) const;
  void refuse_in_joins(const Section& section) const;
  // Adds the warning `cell-broken` for a cell in a column that the section writes.
  void warn_of_output(const Section& section, Report& report) const;

 private:
  // Describes the first broken cell among the selection's rows in the named columns. Empty if there is none.
  std::string find(const Selection& selection, const std::vector<std::string>& names) const;

  Sources& sources_;
  RunMarked run_marked_;
};

}  // namespace condjoin
