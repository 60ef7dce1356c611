#pragma once

#include "jobs/source_reader.hpp"

namespace condjoin {

// The sources of a running job, each opened once, and what they know about the columns that came from them.
class Sources {
 public:
  Sources(Storage& storage, const Job& job) : storage_(storage), job_(job) {}

  SourceReader& open(const Source& source);

  // The origin for a column that has cells from both of these.
  Origin merged_origin(const Column& a, const Column& b);

  // Whether it is a string column of a source, which can be profiled and parsed.
  bool is_text(const Column& column) const { return is_string(column) && column.origin.is_stored(); }
  // Whether it is such a column, and some of its cells come from a file without types.
  bool is_loose_text(const Column& column) const;
  bool is_untyped(const Column& column) const { return all_origins(column, &SourceReader::is_untyped); }
  // The types of its cells, if all come from workbooks or JSON lines.
  std::optional<StoredTypes> stored_types(const Column& column) const;

  // The type that a section asks for.
  std::optional<CellType> asked_type(const Column& column, const Section& section) const;
  // Throws `column-missing` if a section's `types` name a column that none of its sources has.
  void check_types(const Section& section);

  // Each prepares the next call for those of `columns` that are text, with one pass over each file.
  void survey_cells(std::span<const Column> columns) const { survey(columns, true); }
  ColumnProfile profile(const Column& column) const;
  void survey_types(std::span<const Column> columns) const { survey(columns, false); }
  TypePtr lossless_type(const Column& column) const;

  CellFormat format(const Column& column, CellType wanted, std::span<const Column> beside) const;
  // parse_cells, with an error that names file, row and column.
  Column parse(const Column& column, const CellFormat& format) const;

 private:
  struct SourceColumn {
    SourceReader* reader;
    size_t column;
    auto operator<=>(const SourceColumn&) const = default;
  };

  std::vector<SourceColumn> origins_of(const Column& column) const;
  bool all_origins(const Column& column, bool (SourceReader::*holds)(size_t) const) const;
  void survey(std::span<const Column> columns, bool cells) const;
  std::vector<size_t> text_columns_of(const SourceReader& reader, std::span<const Column> columns) const;

  Storage& storage_;
  const Job& job_;
  std::vector<std::unique_ptr<SourceReader>> readers_;
  std::vector<std::vector<SourceColumn>> merged_;
};

// The position of a column that a job names, where case and surrounding spaces may be off. `source` is for
// the error.
size_t find_named_column(const Table& table, std::string_view name, const Source& source);

}  // namespace condjoin
