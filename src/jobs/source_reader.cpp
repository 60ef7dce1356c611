#include "jobs/source_reader.hpp"

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_edits.hpp"
#include "io/genome_layout.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

bool is_of_one_kind(const ColumnProfile& profile) {
  return profile.count(profile.kind()) >= profile.present();
}

}  // namespace

std::optional<size_t> find_source_column(std::span<const std::string> names, std::string_view name,
                                         const Source& source) {
  if (const auto position = find_loosely(names, name); position || !source.genome_format) return position;
  for (const std::string_view synonym : genome_synonyms(name)) {
    if (const auto position = find_loosely(names, synonym)) return position;
  }
  const std::optional<size_t> position = position_of_letters(name);
  return position && *position < names.size() ? position : std::nullopt;
}

size_t find_named_column(std::span<const std::string> names, std::string_view name, const Source& source) {
  if (const auto position = find_source_column(names, name, source)) return *position;
  if (!source.has_names() && !position_of_letters(name)) {
    fail(ErrorKind::key, "source-has-no-header",
         "There is no column {}, since {} has no column names. Add header: true to it, or use the letters A, "
         "B and so on.",
         quote(name), source.label());
  }
  return find_column(names, name, source.label());
}

SourceReader::SourceReader(Storage& storage, Source source, FileLabel label, uint32_t number)
    : storage_(storage), source_(std::move(source)), label_(std::move(label)), number_(number) {
  if (source_.is_columnar()) {
    shape_ = storage_.table_shape(source_);
  } else {
    for (const std::string& name : text_.emplace(storage_, source_, label_).names())
      shape_.columns.push_back(make_text_column(name, make_type("U"), {}));
  }
  for (uint32_t i = 0; i < shape_.columns.size(); ++i)
    shape_.columns[i].origin = {Origin::Role::carried, number_, i};
  names_ = shape_.names();
  needed_.assign(names_.size(), true);
  always_read_.assign(names_.size(), false);
  for (const std::string& name : source_.fill_down)
    always_read(filled_down_.emplace_back(find_named_column(names_, name, source_)));
}

std::string SourceReader::describe(size_t column) const {
  return fmt::format("column {} of {}", quote(names_[column]), label_.name);
}

void SourceReader::read_only(std::vector<bool> needed) { needed_ = std::move(needed); }

void SourceReader::always_read(size_t column) { always_read_[column] = true; }

Table SourceReader::with_unread_columns(const Table& read, const std::vector<bool>& wanted) const {
  const TypePtr null_type = make_type("n");
  Table batch{.rows = read.rows};
  auto next_read = read.columns.begin();
  for (size_t column = 0; column < names_.size(); ++column) {
    batch.columns.push_back(wanted[column] ? *next_read++
                                           : Column(names_[column], null_type, {Chunk{.length = read.rows}}));
  }
  return batch;
}

std::vector<std::string> SourceReader::read_batches(const std::vector<bool>& wanted,
                                                    const std::optional<std::vector<size_t>>& parts,
                                                    const Visit& visit) const {
  bool has_visited = false;
  const auto visit_one = [&](const Table& batch) {
    has_visited = true;
    visit(batch);
  };
  if (text_) {
    std::vector<std::string> remarks = text_->scan(wanted, visit_one);
    if (!has_visited) visit(shape_);
    return remarks;
  }
  std::vector<size_t> columns;
  Table empty;
  for (size_t column = 0; column < names_.size(); ++column) {
    if (!wanted[column]) continue;
    columns.push_back(column);
    empty.columns.push_back(shape_.columns[column]);
  }
  const ReadTables next = storage_.open_tables(source_, columns, parts);
  while (const std::optional<Table> batch = next()) visit_one(with_unread_columns(*batch, wanted));
  if (!has_visited) visit(with_unread_columns(empty, wanted));
  return {};
}

std::vector<std::string> SourceReader::scan_columns(std::vector<bool> wanted,
                                                    const std::optional<std::vector<size_t>>& parts,
                                                    const Visit& visit) const {
  for (size_t column = 0; column < wanted.size(); ++column)
    wanted[column] = wanted[column] || always_read_[column];
  // In a sheet's text, the empty string stands for an error cell.
  std::vector<FillDown> fills(filled_down_.size(), FillDown(source_.kind == SourceKind::excel));
  return read_batches(wanted, parts, [&](Table batch) {
    for (size_t i = 0; i < fills.size(); ++i) {
      Column& column = batch.columns[filled_down_[i]];
      column = fills[i].fill(column);
    }
    for (uint32_t i = 0; i < batch.columns.size(); ++i)
      batch.columns[i].origin = {Origin::Role::carried, number_, i};
    visit(batch);
    check_interrupt();
  });
}

std::vector<std::string> SourceReader::scan(const Visit& visit,
                                            const std::optional<std::vector<size_t>>& parts) const {
  return scan_columns(needed_, parts, visit);
}

std::vector<size_t> SourceReader::part_rows() const {
  // A filled cell may come from a part that is skipped, and lie outside its own part's range.
  if (source_.kind != SourceKind::parquet || !filled_down_.empty()) return {};
  return storage_.part_rows(source_);
}

Table SourceReader::part_ranges(size_t column) const { return storage_.part_ranges(source_, column); }

bool SourceReader::stores(size_t column, Stored type) const { return text_ && text_->stores(column, type); }

std::optional<StoredTypes> SourceReader::stored_types(size_t column) const {
  return text_ ? text_->stored_types(column) : std::nullopt;
}

bool SourceReader::is_untyped(size_t column) const {
  return !source_.is_columnar() && !stores(column, Stored::string);
}

void SourceReader::survey_only(std::function<Table(const Table&)> keep) {
  keep_ = std::move(keep);
  profiles_.clear();
  lossless_.clear();
  file_evidence_.reset();
}

void SourceReader::scan_surveyed_rows(const std::vector<bool>& wanted, const Visit& visit) const {
  scan_columns(wanted, {}, [&](const Table& batch) { visit(keep_ ? keep_(batch) : batch); });
}

void SourceReader::survey(std::span<const size_t> to_profile, std::span<const size_t> to_type) {
  std::map<size_t, ColumnProfile> profiles;
  std::map<size_t, LosslessType> lossless;
  for (const size_t column : to_profile) {
    if (!profiles_.contains(column)) profiles[column] = {};
  }
  for (const size_t column : to_type) {
    if (!lossless_.contains(column)) lossless[column] = {};
  }
  if (profiles.empty() && lossless.empty()) return;
  std::vector<bool> wanted(names_.size());
  for (size_t column = 0; column < wanted.size(); ++column)
    wanted[column] = profiles.contains(column) || lossless.contains(column);
  scan_surveyed_rows(wanted, [&](const Table& batch) {
    for (auto& [column, profile] : profiles)
      profile.add(without_words(batch.columns[column], source_.missing));
    for (auto& [column, type] : lossless) type.add(batch.columns[column]);
  });
  profiles_.merge(profiles);
  lossless_.merge(lossless);
}

// All columns are asked, used or not, so that the answer does not depend on the job. A column is profiled
// only until it shows cells of two kinds, or words.
const SourceReader::FileEvidence& SourceReader::file_evidence() {
  if (file_evidence_) return *file_evidence_;
  std::map<size_t, ColumnProfile> profiles;
  std::vector<bool> wanted(names_.size());
  for (size_t column = 0; column < names_.size(); ++column) {
    // A stored number always has a point, whatever the writer's habit.
    if (!is_string(shape_.columns[column]) || stores(column, Stored::real)) continue;
    profiles[column] = {};
    wanted[column] = true;
  }
  scan_surveyed_rows(wanted, [&](const Table& batch) {
    for (auto& [column, profile] : profiles)
      profile.add(without_words(batch.columns[column], source_.missing));
    std::erase_if(profiles, [](const auto& entry) {
      return entry.second.kind() == CellKind::text || !is_of_one_kind(entry.second);
    });
  });
  FileEvidence& evidence = file_evidence_.emplace();
  for (const auto& [column, profile] : profiles) {
    if (profile.kind() == CellKind::number) evidence.marks.merge(profile.numbers.marks);
    if (profile.kind() == CellKind::moment) evidence.orders.merge(profile.moments.orders);
  }
  return evidence;
}

FileSpelling SourceReader::spelling(size_t column) {
  FileSpelling spelling{.file = label_,
                        .mark = source_.decimal,
                        .order = source_.dates,
                        .first_year = source_.first_year,
                        .marks_elsewhere = [this] { return file_evidence().marks; },
                        .orders_elsewhere = [this] { return file_evidence().orders; }};
  if (source_.kind == SourceKind::text) spelling.delimiter = text_->first().layout().dialect.delimiter;
  if (stores(column, Stored::real) || stores(column, Stored::long_number)) spelling.mark = DecimalMark::point;
  if (source_.genome_format && !spelling.mark) spelling.mark = DecimalMark::point;
  return spelling;
}

std::optional<size_t> SourceReader::find_row(size_t column, std::string_view cell) const {
  std::optional<size_t> row;
  size_t rows_before = 0;
  scan([&](const Table& batch) {
    if (row) return;
    for_each_text_block(batch.columns[column], 0, batch.rows, [&](size_t first, auto cells) {
      const size_t at = std::ranges::find(cells, cell) - cells.begin();
      if (!row && at < cells.size()) row = rows_before + first + at;
    });
    rows_before += batch.rows;
  });
  return row;
}

std::string SourceReader::header_advice(std::span<const std::string> names) const {
  return text_ ? text_->first().header_advice(names) : "";
}

}  // namespace condjoin
