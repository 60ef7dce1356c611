// What a job needs from the world outside: the libraries that open, decompress, decode and write files.
#pragma once

#include "io/delimited_reader.hpp"
#include "io/stored_cells.hpp"
#include "io/text_writer.hpp"
#include "jobs/job.hpp"

namespace condjoin {

using ReadTables = std::function<std::optional<Table>()>;

// The name and value of each Hive folder above a file, such as zip=02134. A value may be null.
using Partitions = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct SourceFile {
  std::string path;
  Partitions partitions;
};

// A source may be opened several times, and be open more than once.
class Storage {
 public:
  virtual ~Storage() = default;

  // In the order of their rows. There is at least one.
  virtual std::vector<SourceFile> list_files(const Source& source) = 0;
  // Roughly what all of it would take in memory.
  virtual size_t estimated_bytes(const Source& source) = 0;

  // The UTF-8 text of the source's first file. A workbook's sheet comes as the text that SheetText made.
  virtual ReadBytes open_text(const Source& source) = 0;
  // What that sheet stored.
  virtual std::shared_ptr<const StoredCells> stored_cells(const Source& source) = 0;

  // The columns of a source's Parquet or Arrow files, and of their partitions, with no rows.
  virtual Table table_shape(const Source& source) = 0;
  // The columns at those ascending positions. With `parts`, only the rows of those.
  virtual ReadTables open_tables(const Source& source, const std::vector<size_t>& columns,
                                 const std::optional<std::vector<size_t>>& parts) = 0;
  // A Parquet source's parts are the row groups of all its files, in order.
  virtual std::vector<size_t> part_rows(const Source& source) = 0;
  // A row for each part, with the column's least and greatest value, or nulls where those are not known.
  // It has no columns if none are.
  virtual Table part_ranges(const Source& source, size_t column) = 0;

  // Appends to a section's output, as text or as a table for the format's library.
  virtual void write_text(size_t section, std::vector<TextBlock> blocks) = 0;
  virtual void write_table(size_t section, Table table) = 0;
};

}  // namespace condjoin
