// The sources of a running job, each opened once, and what they know about the columns that came from them.
#pragma once

#include "condjoin/error.hpp"
#include "jobs/source_reader.hpp"

namespace condjoin {

class Where;

class Sources {
 public:
  Sources(Storage& storage, const Job& job) : storage_(storage), job_(job) {}

  SourceReader& open(const Source& source);
  // Of a source that has one.
  const Where& where_of(const Source& source) { return *wheres_.at(&open(source)); }
  // A `column-missing` error with advice on where the header is, if there is any. Other errors are unchanged.
  Error with_header_advice(const Error& error) const;

  // The origin for a column that has cells from both of these.
  Origin merged_origin(const Column& a, const Column& b);

  // Whether it is a string column of a source, which can be profiled and parsed.
  bool is_text(const Column& column) const { return is_string(column) && column.origin.is_stored(); }
  // Whether it is such a column, and some of its cells come from a file without types.
  bool is_loose_text(const Column& column) const;
  // Whether it is such a column, and no file stored its cells as strings.
  bool is_untyped(const Column& column) const;
  // The types of its cells, if all come from workbooks or JSON lines.
  std::optional<StoredTypes> stored_types(const Column& column) const;

  // These four follow the options of the column's source.
  std::string describe(const Column& column) const;
  bool has_day_order(const Column& column) const;
  bool has_own_missing_words(const Column& column) const;
  Column without_own_missing_words(const Column& column) const;

  // The type that a section asks for.
  std::optional<CellType> asked_type(const Column& column, const Section& section) const;
  // Throws `column-missing` if a section's `types` name a column that none of its sources has.
  void check_types(const Section& section);

  // Each prepares the next call for those of `columns` that are text, with one pass over each file.
  void survey_cells(std::span<const Column> columns) const { survey(columns, Question::profile); }
  ColumnProfile profile(const Column& column) const;
  void survey_types(std::span<const Column> columns) const { survey(columns, Question::lossless_type); }
  TypePtr lossless_type(const Column& column) const;

  // Needs the column's profile. Throws `cell-ambiguous`.
  CellFormat format(const Column& column, CellType wanted) const;
  // parse_cells, with an error that names file, row and column.
  Column parse(const Column& column, const CellFormat& format) const;

 private:
  enum class Question { profile, lossless_type };
  struct SourceColumn {
    SourceReader* reader;
    size_t column;
    auto operator<=>(const SourceColumn&) const = default;
  };

  std::vector<SourceColumn> origins_of(const Column& column) const;
  void survey(std::span<const Column> columns, Question question) const;
  std::vector<size_t> text_columns_of(const SourceReader& reader, std::span<const Column> columns) const;

  Storage& storage_;
  const Job& job_;
  std::vector<std::unique_ptr<SourceReader>> readers_;
  std::map<const SourceReader*, std::shared_ptr<const Where>> wheres_;
  std::vector<std::vector<SourceColumn>> merged_;  // by the position of a blended origin
};

// The type that `types` gives to a column of `reader`.
std::optional<CellType> type_asked_in(const ColumnTypes& types, const SourceReader& reader, size_t column);

}  // namespace condjoin
