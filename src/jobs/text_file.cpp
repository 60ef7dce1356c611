#include "jobs/text_file.hpp"

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/genome_layout.hpp"
#include "io/json_lines.hpp"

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

}  // namespace

TextFile::TextFile(Storage& storage, Source source, FileLabel label)
    : storage_(storage), source_(std::move(source)), label_(std::move(label)) {
  if (source_.kind == SourceKind::ndjson) {
    const auto open = [&] { return storage_.open_text(source_); };
    stored_ = std::make_shared<StoredCells>(survey_json_lines(open, label_.name));
    names_ = stored_->names();
    if (names_.empty())
      fail(ErrorKind::value, "source-empty", "{} has no object with a key, so it has no columns.",
           label_.name);
    return;
  }
  if (source_.kind == SourceKind::excel) stored_ = storage_.stored_cells(source_);
  find_text_layout();
  names_ = layout_.names;
}

// A workbook's sheet comes as comma-separated text.
void TextFile::find_text_layout() {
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

std::vector<std::string> TextFile::scan(const std::vector<bool>& wanted, const Visit& visit) const {
  if (source_.kind == SourceKind::ndjson) {
    JsonLinesReader reader(storage_.open_text(source_), names_, label_.name);
    while (const std::optional<Table> batch = reader.next()) visit(*batch);
    return {};
  }
  DelimitedReader reader(storage_.open_text(source_), layout_, label_);
  reader.read_only(wanted);
  while (const std::optional<Table> batch = reader.next()) visit(*batch);
  return remarks_on(layout_, reader.counts(), source_.kind == SourceKind::text);
}

std::string TextFile::header_advice(std::span<const std::string> names) const {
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
