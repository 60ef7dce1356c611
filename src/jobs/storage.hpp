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

  // UTF-8 text. A workbook or JSON lines come as the text that `stored_cells` made.
  virtual ReadBytes open_text(const Source& source) = 0;
  virtual std::shared_ptr<const StoredCells> stored_cells(const Source& source) = 0;
  // A Parquet or Arrow file. The first batch has no rows.
  virtual ReadTables open_tables(const Source& source) = 0;

  // Appends to a section's output, in one or the other way.
  virtual void write_text(size_t section, std::vector<TextBlock> blocks) = 0;
  virtual void write_table(size_t section, Table table) = 0;
};

}  // namespace condjoin
