// Turns the cells of a worksheet into comma-separated text, so that its title, header and columns are found
// as a text file's are. A blank is null there, and the empty string stands for a BrokenCell.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/stored_cells.hpp"

namespace condjoin {

// Rows and columns are counted from 0 at A1.
struct MergedCell {
  size_t row;
  size_t column;
  size_t last_row;
};

// What a sheet holds beside its values.
struct SheetSurvey {
  std::vector<MergedCell> merged_cells;
  std::vector<BrokenCell> broken_cells;
};

// Throws `limit-exceeded` if a sheet's cells hold too many bytes of text.
void check_sheet_text(size_t bytes, std::string_view file);

class SheetText {
 public:
  // `first_column` is the leftmost with a value; those before it are left out. Blank rows are kept only for a
  // sheet with a header, where `skip` counts them. `file` is for messages.
  SheetText(SheetSurvey survey, size_t first_column, bool keeps_blank_rows, std::string file);

  // These set a cell of the current row, which starts as row 0. The others are blank.
  void set(size_t column, std::string text, Stored type);
  void set_error(size_t column, std::string error);
  void end_row();
  // Ends as many more rows as the survey has broken cells in.
  StoredCells finish();

  // The text of the rows that were ended since the last call.
  std::string take_text();

 private:
  struct Cell {
    bool is_blank = true;
    bool is_broken = false;
    std::string text;  // or the error
    Stored type = Stored::string;
  };
  struct OpenMerge {
    Cell cell;
    size_t last_row;
  };

  Cell& cell_at(size_t column);
  void set_surveyed_broken_cells();
  void fill_merged_cells();
  void write_row();

  SheetSurvey survey_;  // what is still to come, with the first row last
  size_t first_column_;
  bool keeps_blank_rows_;
  std::string file_;
  size_t sheet_row_ = 0;
  std::vector<Cell> row_;                    // from `first_column_` to the last cell that is set
  std::map<size_t, OpenMerge> open_merges_;  // by column
  StoredCells stored_;
  size_t rows_written_ = 0;
  size_t text_bytes_ = 0;
  std::string text_;
};

}  // namespace condjoin
