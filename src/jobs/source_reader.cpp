#include "jobs/source_reader.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/json_lines.hpp"
#include "io/layout.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {

SourceReader::SourceReader(Storage& storage, Source source, std::vector<std::string> wanted_names,
                           uint32_t number)
    : storage_(storage), source_(std::move(source)), number_(number) {
  if (source_.is_columnar()) {
    names_ = storage_.open_tables(source_)().value_or(Table{}).names();
  } else {
    find_text_layout(std::move(wanted_names));
    names_ = layout_.names;
  }
}

void SourceReader::find_text_layout(std::vector<std::string> wanted_names) {
  const bool is_text = source_.kind == SourceKind::text;
  if (source_.kind == SourceKind::excel) stored_ = storage_.stored_cells(source_);
  if (source_.kind == SourceKind::ndjson) {
    const auto open = [&] { return storage_.open_text(source_); };
    stored_ = std::make_shared<StoredCells>(survey_json_lines(open, source_.label()));
    layout_.names = stored_->names();
    if (!layout_.names.empty()) return;
    fail(ErrorKind::value, "source-empty", "{} has no object with a key, so it has no columns.",
         source_.label());
  }
  const LayoutHints hints{.delimiter = is_text ? source_.delimiter : ',',
                          .usual_delimiter = source_.usual_delimiter,
                          .has_header = source_.header,
                          .skip = source_.skip,
                          .names = std::move(wanted_names)};
  layout_ = find_layout(storage_.open_text(source_), hints, source_.label());
  size_t width = layout_.names.size();
  if (!source_.header) {
    // Without a header, the longest row decides how many columns there are.
    DelimitedReader measure(storage_.open_text(source_), layout_, source_.label());
    while (measure.next()) continue;
    width = std::max<size_t>(measure.widest_row(), 1);
  }
  if (width > kMaxTextColumns) {
    fail(ErrorKind::value, "limit-exceeded", "{} has over {} columns. Check `delimiter` (--delimiter).",
         source_.label(), with_commas(kMaxTextColumns));
  }
  while (layout_.names.size() < width) layout_.names.push_back(letters_of_position(layout_.names.size()));
}

std::string SourceReader::describe(size_t column) const {
  return fmt::format("column {} of {}", quote(names_[column]), source_.label());
}

void SourceReader::scan(const std::function<void(const Table&)>& visit) const {
  const auto show = [&](Table batch) {
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      batch.columns[i].origin = {Origin::Role::carried, number_, static_cast<uint32_t>(i)};
    }
    visit(batch);
    check_interrupt();
  };
  if (source_.is_columnar()) {
    const ReadTables next = storage_.open_tables(source_);
    const Table shape = next().value_or(Table{});
    show(next().value_or(shape));
    while (auto batch = next()) show(std::move(*batch));
    return;
  }
  if (source_.kind == SourceKind::ndjson) {
    JsonLinesReader reader(storage_.open_text(source_), names_, source_.label());
    show(reader.next().value_or(reader.empty_table()));
    while (auto batch = reader.next()) show(std::move(*batch));
    return;
  }
  DelimitedReader reader(storage_.open_text(source_), layout_, source_.label());
  show(reader.next().value_or(reader.empty_table()));
  while (auto batch = reader.next()) show(std::move(*batch));
}

bool SourceReader::has_stored_strings(size_t column) const {
  return stored_ && stored_->has_strings(column, layout_.skipped_records);
}

std::optional<StoredTypes> SourceReader::stored_types(size_t column) const {
  if (!stored_) return {};
  StoredTypes types;
  types.add(*stored_, column, layout_.skipped_records);
  return types;
}

bool SourceReader::is_untyped(size_t column) const {
  return !source_.is_columnar() && !has_stored_strings(column);
}

void SourceReader::survey(std::span<const size_t> to_profile, std::span<const size_t> to_type) {
  std::map<size_t, ColumnProfile> profiles;
  std::map<size_t, LosslessType> lossless;
  for (const size_t column : to_profile) {
    if (!profiles_.contains(column)) profiles[column] = {};
  }
  for (const size_t column : to_type) {
    if (!lossless_.contains(column)) lossless.emplace(column, stored_ != nullptr);
  }
  if (profiles.empty() && lossless.empty()) return;
  scan([&](const Table& batch) {
    for (auto& [column, profile] : profiles) profile.add(batch.columns[column]);
    for (auto& [column, type] : lossless) type.add(batch.columns[column]);
  });
  profiles_.merge(profiles);
  lossless_.merge(lossless);
}

FileSpelling SourceReader::spelling(size_t column, std::span<const size_t> beside) const {
  FileSpelling file{source_.decimal, source_.dates, layout_.dialect.delimiter};
  if (stored_ && is_untyped(column)) file.mark = DecimalMark::point;
  for (const size_t other : beside) {
    file.marks.merge(profile(other).marks);
    file.orders.merge(profile(other).orders);
  }
  return file;
}

std::optional<size_t> SourceReader::find_row(size_t column, std::string_view cell) const {
  std::optional<size_t> row;
  size_t rows_before = 0;
  scan([&](const Table& batch) {
    for_each_text_block(batch.columns[column], 0, row ? 0 : batch.rows, [&](size_t first, auto cells) {
      const size_t at = std::ranges::find(cells, cell) - cells.begin();
      if (!row && at < cells.size()) row = rows_before + first + at;
    });
    rows_before += batch.rows;
  });
  return row;
}

}  // namespace condjoin
