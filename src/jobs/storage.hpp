// What a job needs from the world outside: the libraries that open, decompress, decode and write files.
#pragma once

#include "io/delimited_reader.hpp"
#include "io/stored_cells.hpp"
#include "io/text_writer.hpp"
#include "jobs/job.hpp"

namespace condjoin {

using ReadTables = std::function<std::optional<Table>()>;

// A source may be opened several times, and be open more than once.
class Storage {
 public:
  virtual ~Storage() = default;

  // UTF-8 text. A workbook's sheet comes as the text that SheetText made.
  virtual ReadBytes open_text(const Source& source) = 0;
  // What that sheet stored.
  virtual std::shared_ptr<const StoredCells> stored_cells(const Source& source) = 0;
  // A Parquet or Arrow file. The first batch has no rows.
  virtual ReadTables open_tables(const Source& source) = 0;

  // Appends to a section's output, as text or as a table for the format's library.
  virtual void write_text(size_t section, std::vector<TextBlock> blocks) = 0;
  virtual void write_table(size_t section, Table table) = 0;
};

}  // namespace condjoin
