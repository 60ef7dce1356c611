#pragma once

#include <map>

#include "jobs/storage.hpp"

namespace condjoin {

// One source of a running job. Its columns' origins have its `number`, and follow them through the
// steps, so a step can ask about the whole of a column that it sees only in batches. Each such question
// costs one pass over the file, and its answer is kept.
class SourceReader {
 public:
  // `wanted_names` help to find the header.
  SourceReader(Storage& storage, Source source, std::vector<std::string> wanted_names, uint32_t number);

  const Source& source() const { return source_; }
  const std::vector<std::string>& names() const { return names_; }
  // False if its columns are only known by their letters.
  bool has_names() const { return source_.has_names(); }
  size_t title_rows() const { return layout_.title_records; }
  // For messages: "column 'day' of sales.csv".
  std::string describe(size_t column) const;

  // Calls visit(batch) at least once.
  void scan(const std::function<void(const Table&)>& visit) const;

  // Whether the file gives this column no type of its own: it holds text that may stand for anything.
  bool is_untyped(size_t column) const;
  // The types of its cells, if the file is a workbook or JSON lines.
  std::optional<StoredTypes> stored_types(size_t column) const;

  // Prepares profile() for some text columns and lossless_type() for others.
  void survey(std::span<const size_t> to_profile, std::span<const size_t> to_type);
  const ColumnProfile& profile(size_t column) const { return profiles_.at(column); }
  const LosslessType& lossless(size_t column) const { return lossless_.at(column); }
  // How a column is spelled. The profiled columns `beside` it give evidence where it has none itself.
  FileSpelling spelling(size_t column, std::span<const size_t> beside) const;

  // The first row of a text column that holds `cell`. Takes a pass over the file.
  std::optional<size_t> find_row(size_t column, std::string_view cell) const;

 private:
  void find_text_layout(std::vector<std::string> wanted_names);
  bool has_stored_strings(size_t column) const;

  Storage& storage_;
  Source source_;
  uint32_t number_;
  std::vector<std::string> names_;
  TextLayout layout_;
  std::shared_ptr<const StoredCells> stored_;
  std::map<size_t, ColumnProfile> profiles_;
  std::map<size_t, LosslessType> lossless_;
};

inline bool is_string(const Column& column) { return column.type().values().kind == Kind::string; }

}  // namespace condjoin
