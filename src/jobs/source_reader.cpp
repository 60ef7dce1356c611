#include "jobs/source_reader.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_edits.hpp"
#include "io/genome_layout.hpp"
#include "io/json_lines.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

std::string count_of(size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", with_commas(count), thing, count == 1 ? "" : "s");
}

// The remarks name a table by its first column, since a cached report serves any file with the same bytes.
std::vector<std::string> remarks_on(const TextLayout& layout, const LineCounts& lines, bool is_text_file) {
  std::vector<std::string> remarks;
  const std::string first_name = quote(layout.names.front());
  if (layout.title_records > 0) {
    remarks.push_back(fmt::format("Skipped {} row(s) above the header that starts with {}.",
                                  layout.title_records, first_name));
  }
  // A sheet does not store the blank cells at the end of a row.
  if (lines.padded > 0 && is_text_file) {
    remarks.push_back(
        fmt::format("Padded {} with nulls under the header that starts with {}; the first is line {}.",
                    count_of(lines.padded, "short row"), first_name, lines.first_padded_line));
  }
  for (const auto& [count, sort] : {std::pair(lines.blank, "blank line"), {lines.comments, "comment line"}}) {
    if (count == 0 || !is_text_file) continue;
    remarks.push_back(
        fmt::format("Dropped {} from the table that starts with {}.", count_of(count, sort), first_name));
  }
  return remarks;
}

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
    names_ = storage_.open_tables(source_)().value_or(Table{}).names();
  } else if (source_.kind == SourceKind::ndjson) {
    const auto open = [&] { return storage_.open_text(source_); };
    stored_ = std::make_shared<StoredCells>(survey_json_lines(open, label_.name));
    names_ = stored_->names();
    if (names_.empty())
      fail(ErrorKind::value, "source-empty", "{} has no object with a key, so it has no columns.",
           label_.name);
  } else {
    if (source_.kind == SourceKind::excel) stored_ = storage_.stored_cells(source_);
    find_text_layout();
    names_ = layout_.names;
  }
  for (const std::string& name : source_.fill_down)
    filled_down_.push_back(find_named_column(names_, name, source_));
}

// A workbook's sheet comes as comma-separated text.
void SourceReader::find_text_layout() {
  const bool is_text = source_.kind == SourceKind::text;
  const OpenText open = [&] { return storage_.open_text(source_); };
  const LayoutHints hints{.delimiter = is_text ? source_.delimiter : ',',
                          .usual_delimiter = source_.usual_delimiter,
                          .quoting = source_.quoting,
                          .has_header = source_.header,
                          .skip = source_.skip,
                          .blank_may_be_null = is_text};
  const std::optional<GenomeFormat> genome = source_.genome_format;
  layout_ = genome ? find_genome_layout(open, *genome, hints, label_) : find_layout(open, hints, label_);

  size_t width = layout_.names.size();
  if (!layout_.has_header) width = measure_rows(open, layout_, label_).widest_row;
  if (width > kMaxTextColumns) {
    fail(ErrorKind::value, "limit-exceeded", "{} has over {} columns. Check {}.", label_.name,
         with_commas(kMaxTextColumns), label_.option("delimiter"));
  }
  const std::span<const std::string_view> standard =
      genome ? standard_names(*genome) : std::span<std::string_view>();
  if (width == 0) width = std::max<size_t>(standard.size(), 1);
  for (size_t column = layout_.names.size(); column < width; ++column)
    layout_.names.push_back(column < standard.size() ? std::string(standard[column])
                                                     : letters_of_position(column));
}

std::string SourceReader::describe(size_t column) const {
  return fmt::format("column {} of {}", quote(names_[column]), label_.name);
}

Table SourceReader::shape() const {
  Table table;
  if (source_.is_columnar()) {
    table = storage_.open_tables(source_)().value_or(Table{});
  } else {
    for (const std::string& name : names_)
      table.columns.push_back(make_text_column(name, make_type("U"), {}));
  }
  for (uint32_t i = 0; i < table.columns.size(); ++i)
    table.columns[i].origin = {Origin::Role::carried, number_, i};
  return table;
}

LineCounts SourceReader::read_batches(const Visit& visit) const {
  const auto read_all = [&](const auto& next, const Table& empty) {
    visit(next().value_or(empty));
    while (const std::optional<Table> batch = next()) visit(*batch);
  };
  if (source_.is_columnar()) {
    const ReadTables next = storage_.open_tables(source_);
    const Table empty = next().value_or(Table{});
    read_all(next, empty);
    return {};
  }
  if (source_.kind == SourceKind::ndjson) {
    JsonLinesReader reader(storage_.open_text(source_), names_, label_.name);
    read_all([&] { return reader.next(); }, shape());
    return {};
  }
  DelimitedReader reader(storage_.open_text(source_), layout_, label_);
  read_all([&] { return reader.next(); }, shape());
  return reader.counts();
}

std::vector<std::string> SourceReader::scan(const Visit& visit) const {
  // In a sheet's text, the empty string stands for an error cell.
  std::vector<FillDown> fills(filled_down_.size(), FillDown(source_.kind == SourceKind::excel));
  const LineCounts lines = read_batches([&](Table batch) {
    for (size_t i = 0; i < fills.size(); ++i) {
      Column& column = batch.columns[filled_down_[i]];
      column = fills[i].fill(column);
    }
    for (uint32_t i = 0; i < batch.columns.size(); ++i)
      batch.columns[i].origin = {Origin::Role::carried, number_, i};
    visit(batch);
    check_interrupt();
  });
  if (layout_.names.empty()) return {};
  return remarks_on(layout_, lines, source_.kind == SourceKind::text);
}

bool SourceReader::stores(size_t column, Stored type) const {
  return stored_ && column < stored_->columns.size() &&
         stored_->columns[column].has(type, layout_.skipped_records);
}

std::optional<StoredTypes> SourceReader::stored_types(size_t column) const {
  if (!stored_) return {};
  StoredTypes types;
  types.add(*stored_, column, layout_.skipped_records);
  return types;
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

void SourceReader::scan_surveyed_rows(const Visit& visit) const {
  scan([&](const Table& batch) { visit(keep_ ? keep_(batch) : batch); });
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
  scan_surveyed_rows([&](const Table& batch) {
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
  const Table columns = shape();
  for (size_t column = 0; column < names_.size(); ++column) {
    // A stored number always has a point, whatever the writer's habit.
    if (is_string(columns.columns[column]) && !stores(column, Stored::real)) profiles[column] = {};
  }
  scan_surveyed_rows([&](const Table& batch) {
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
  if (source_.kind == SourceKind::text) spelling.delimiter = layout_.dialect.delimiter;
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
  if (!layout_.has_header || source_.genome_format) return "";
  for (const std::string& name : names) {
    if (find_loosely(names_, name)) continue;
    const std::optional<size_t> above = rows_above_name(storage_.open_text(source_), layout_.dialect, name);
    if (!above || *above + 1 == layout_.skipped_records) continue;
    return fmt::format(" Row {} has {}. If that row is the header, set {} to {}.", *above + 1, quote(name),
                       label_.option("skip"), *above);
  }
  return "";
}

}  // namespace condjoin
