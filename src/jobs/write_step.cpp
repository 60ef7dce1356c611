// The last step of a section. It gives each column its type in the output, and hands the rows to the storage.
#include <set>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "condjoin/arrow_abi.hpp"
#include "io/own_values.hpp"
#include "io/sheet_cells.hpp"
#include "io/written_form.hpp"
#include "jobs/parse_source.hpp"
#include "jobs/step.hpp"

namespace condjoin {
namespace {

constexpr size_t kRowsOnTerminal = 40;

// A later batch may have nulls where the first, which sets a file's schema, has none.
Column nullable(const Column& column) {
  Type type = column.type();
  type.flags |= ARROW_FLAG_NULLABLE;
  return column.with_data(std::make_shared<Type>(std::move(type)), column.chunks());
}

// The whole lines at the start of a text that begin with `mark`.
std::string leading_comments(const ReadBytes& read, std::string_view mark) {
  constexpr size_t kBlockBytes = size_t{64} << 10;
  std::string text;
  for (size_t end = 0;;) {
    const size_t known = text.size();
    text.resize(known + kBlockBytes);
    text.resize(known + read_fully(read, {&text[known], kBlockBytes}));
    while (text.compare(end, mark.size(), mark) == 0 && text.find('\n', end) != std::string::npos)
      end = text.find('\n', end) + 1;
    const bool may_go_on = text.size() - end < mark.size() || text.compare(end, mark.size(), mark) == 0;
    if (!may_go_on || text.size() == known) return text.substr(0, end);
  }
}

// How a column gets its type in a format that has types. With no format or types, it stays as it is.
struct OutputColumn {
  std::optional<CellFormat> parsed_as;
  std::optional<StoredTypes> cell_types;  // where each cell keeps the type that its file gave it
  bool is_asked = false;                  // by the job's `types`, so the source's `missing` applies
};

class WriteStep final : public Step {
 public:
  WriteStep(Sources& sources, Storage& storage, const Section& section, size_t number)
      : sources_(sources),
        storage_(storage),
        section_(section),
        format_(section.output.format),
        number_(number) {}

  void push(const Batch& batch) override {
    const bool is_first = !std::exchange(has_started_, true);
    const Table& table = batch.table;
    const size_t rows_before = std::exchange(rows_, rows_ + table.rows);
    if (table.rows == 0 && !is_first) return;
    switch (format_) {
      case OutputFormat::plan:
        return;
      case OutputFormat::table:
        return write_preview(table, is_first, rows_before);
      case OutputFormat::csv:
        return write_delimited(table, TextStyle::csv, is_first && has_header());
      case OutputFormat::tsv:
        return write_delimited(table, TextStyle::tsv, is_first && has_header());
      case OutputFormat::features:
      case OutputFormat::vcf:
        if (is_first) write_genome_header(table.names());
        return write_delimited(table, TextStyle::unquoted_tsv, false);
      case OutputFormat::parquet:
      case OutputFormat::arrow:
      case OutputFormat::ndjson:
      case OutputFormat::xlsx:
        if (is_first) choose_types(table);
        return write_typed(table);
    }
  }

  void add_to(Report& report) const override { report.rows_out = rows_; }

 private:
  // A genome table's standard names are not written.
  bool has_header() const {
    return section_.has_names() && sources_.open(section_.source.source).has_header();
  }

  void write_delimited(const Table& table, TextStyle style, bool with_header) {
    std::vector<TextBlock> blocks = delimited_rows(table, style);
    if (with_header) blocks.insert(blocks.begin(), delimited_header(table.names(), style));
    storage_.write_text(number_, std::move(blocks));
  }

  void write_preview(const Table& table, bool is_first, size_t rows_before) {
    if (rows_before >= kRowsOnTerminal) return;
    write_delimited(table.slice(0, std::min(kRowsOnTerminal - rows_before, table.rows)), TextStyle::csv,
                    is_first);
  }

  // Other programs need the comments above the rows, such as ##fileformat. Only VCF has column names.
  void write_genome_header(std::vector<std::string> names) {
    const Source& source = section_.source.source;
    const bool is_vcf = format_ == OutputFormat::vcf;
    std::vector<TextBlock> blocks;
    if (source.kind == SourceKind::text && format_by_extension(ending_of(source.path).extension) == format_)
      blocks.push_back(text_block(leading_comments(storage_.open_text(source), is_vcf ? "##" : "#")));
    if (is_vcf && section_.has_names() && !names.empty()) {
      if (!names[0].starts_with('#')) names[0].insert(0, "#");
      blocks.push_back(delimited_header(names, TextStyle::unquoted_tsv));
    }
    storage_.write_text(number_, std::move(blocks));
  }

  void check_names(const Table& table) const {
    if (format_ == OutputFormat::xlsx) return;
    std::set<std::string_view> seen;
    for (const Column& column : table.columns) {
      if (seen.insert(column.name).second) continue;
      fail(ErrorKind::value, "column-ambiguous",
           "Several columns are named {}, which the format of {} cannot tell apart. Rename one, leave it out "
           "with `select`, or write CSV.",
           quote(column.name), section_.output.path);
    }
  }

  // A text column takes the type that the job asks for, or else the one that its file stored, or else the one
  // under which all its cells would be written back as they are. The first and the last of these
  // each cost a pass over the file.
  void choose_types(const Table& table) {
    check_names(table);
    std::vector<Column> to_parse, to_infer;
    for (const Column& column : table.columns) {
      if (!sources_.is_text(column)) continue;
      const std::optional<CellType> asked = sources_.asked_type(column, section_);
      if (asked && asked != CellType::text) to_parse.push_back(column);
      if (!asked && !sources_.stored_types(column) && sources_.is_untyped(column)) to_infer.push_back(column);
    }
    sources_.survey_cells(to_parse);
    sources_.survey_types(to_infer);
    for (const Column& column : table.columns) columns_.push_back(choose_type(column));
  }

  OutputColumn choose_type(const Column& column) const {
    if (!sources_.is_text(column)) return {};
    if (const std::optional<CellType> asked = sources_.asked_type(column, section_)) {
      if (asked == CellType::text) return {};
      return {.parsed_as = sources_.format(column, *asked), .is_asked = true};
    }
    TypePtr type;
    if (std::optional<StoredTypes> stored = sources_.stored_types(column)) {
      if (format_ == OutputFormat::ndjson || format_ == OutputFormat::xlsx)
        return {.cell_types = std::move(stored)};
      type = stored->common_type();
    } else if (sources_.is_untyped(column)) {
      type = sources_.lossless_type(column);
    }
    return type ? OutputColumn{.parsed_as = CellFormat{type}} : OutputColumn{};
  }

  void write_typed(Table table) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].is_asked) table.columns[i] = sources_.without_own_missing_words(table.columns[i]);
      if (const auto& format = columns_[i].parsed_as)
        table.columns[i] = sources_.parse(table.columns[i], *format);
    }
    if (format_ == OutputFormat::ndjson) {
      const auto to_json = [&](size_t i, const Column& column) {
        const auto& stored = columns_[i].cell_types;
        return stored ? written_json(column, *stored) : written_json(column);
      };
      return storage_.write_text(number_, json_rows(table, to_json));
    }
    for (size_t i = 0; i < columns_.size(); ++i)
      table.columns[i] = for_library(table.columns[i], columns_[i]);
    storage_.write_table(number_, std::move(table));
  }

  // What the library that writes the format is given.
  Column for_library(const Column& column, const OutputColumn& chosen) const {
    if (format_ == OutputFormat::xlsx)
      return chosen.cell_types ? sheet_cells(column, *chosen.cell_types) : sheet_cells(column);
    // Only a slice can drop some rows of a column that cannot be gathered.
    if (!column.type().can_gather() && !section_.source.is_sliced()) return nullable(column);
    return nullable(format_ == OutputFormat::parquet ? own_values_for_parquet(column)
                                                     : own_values_for_arrow(column));
  }

  Sources& sources_;
  Storage& storage_;
  const Section& section_;
  OutputFormat format_;
  size_t number_;
  std::vector<OutputColumn> columns_;
  size_t rows_ = 0;
  bool has_started_ = false;
};

}  // namespace

StepPtr make_write_step(Sources& sources, Storage& storage, const Section& section, size_t number) {
  return std::make_unique<WriteStep>(sources, storage, section, number);
}

}  // namespace condjoin
