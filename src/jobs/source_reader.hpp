// One source of a running job: its batches, and answers about whole columns. A column's origin has the
// reader's number and follows the column through the steps, so a step can ask about all of a column that it
// sees only in batches. Each such question costs one pass over the file, and its answer is kept.
#pragma once

#include <map>

#include "io/lossless_type.hpp"
#include "jobs/text_files.hpp"

namespace condjoin {

class SourceReader {
 public:
  using Visit = std::function<void(const Table&)>;

  SourceReader(Storage& storage, Source source, FileLabel label, uint32_t number);

  const Source& source() const { return source_; }
  const FileLabel& label() const { return label_; }
  const std::vector<std::string>& names() const { return names_; }
  // False where the names are letters, or a format's standard ones.
  bool has_header() const { return source_.kind != SourceKind::text || text_->first().layout().has_header; }
  // For messages: "column 'day' of sales.csv".
  std::string describe(size_t column) const;
  // The columns, with no rows.
  const Table& shape() const { return shape_; }

  // Calls visit(batch) at least once. Gives remarks on the lines that were skipped, padded or dropped.
  // With `parts`, it reads only those.
  std::vector<std::string> scan(const Visit& visit,
                                const std::optional<std::vector<size_t>>& parts = {}) const;
  // From now on, a batch of Parquet or Arrow has the other columns only as names, with the null type.
  void read_only(std::vector<bool> needed);
  // Every pass reads this column, whichever others it is about.
  void always_read(size_t column);

  // The rows of each part that a scan can skip, as in Storage. None if it can skip nothing.
  std::vector<size_t> part_rows() const;
  Table part_ranges(size_t column) const;

  // Whether the file gives this column no type of its own: it holds text that may stand for anything.
  bool is_untyped(size_t column) const;
  // The types of its cells, if the file is a workbook or JSON lines.
  std::optional<StoredTypes> stored_types(size_t column) const;

  // From now on, questions are about the rows that `keep` leaves of each batch.
  void survey_only(std::function<Table(const Table&)> keep);
  // Prepares profile() for some text columns and lossless() for others.
  void survey(std::span<const size_t> to_profile, std::span<const size_t> to_type);
  const ColumnProfile& profile(size_t column) const { return profiles_.at(column); }
  const LosslessType& lossless(size_t column) const { return lossless_.at(column); }
  // What the source's options and its other columns say about how a column is spelled.
  FileSpelling spelling(size_t column);

  // The first row of a text column that holds `cell`. Takes a pass over the file.
  std::optional<size_t> find_row(size_t column, std::string_view cell) const;
  // Advice on `skip`, if a row other than the header has one of `names` and the header does not.
  std::string header_advice(std::span<const std::string> names) const;

 private:
  // What the columns that hold only numbers, and those that hold only dates, show.
  struct FileEvidence {
    Evidence marks;
    Evidence orders;
  };

  Table with_unread_columns(const Table& read, const std::vector<bool>& wanted) const;
  std::vector<std::string> read_batches(const std::vector<bool>& wanted,
                                        const std::optional<std::vector<size_t>>& parts,
                                        const Visit& visit) const;
  std::vector<std::string> scan_columns(std::vector<bool> wanted,
                                        const std::optional<std::vector<size_t>>& parts,
                                        const Visit& visit) const;
  void scan_surveyed_rows(const std::vector<bool>& wanted, const Visit& visit) const;
  bool stores(size_t column, Stored type) const;
  const FileEvidence& file_evidence();

  Storage& storage_;
  Source source_;
  FileLabel label_;
  uint32_t number_;
  std::vector<std::string> names_;
  std::vector<size_t> filled_down_;
  std::optional<TextFiles> text_;  // unless it is Parquet or Arrow
  Table shape_;
  std::vector<bool> needed_, always_read_;
  std::function<Table(const Table&)> keep_;
  std::map<size_t, ColumnProfile> profiles_;
  std::map<size_t, LosslessType> lossless_;
  std::optional<FileEvidence> file_evidence_;
};

inline bool is_string(const Column& column) { return column.type().values().kind == Kind::string; }

// The position of a column that a job names, where case and surrounding spaces may be off. A genome table's
// columns also go by their letters, and by the names that other tools give them.
std::optional<size_t> find_source_column(std::span<const std::string> names, std::string_view name,
                                         const Source& source);
// The same, or an error.
size_t find_named_column(std::span<const std::string> names, std::string_view name, const Source& source);
inline size_t find_named_column(const Table& table, std::string_view name, const Source& source) {
  return find_named_column(table.names(), name, source);
}

}  // namespace condjoin
