#include <set>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "condjoin/arrow_abi.hpp"
#include "jobs/step.hpp"
#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

constexpr size_t kRowsOnTerminal = 40;

// A later batch may have nulls where the first, which sets a file's schema, has none.
Column nullable(const Column& column) {
  Type type = column.type();
  type.flags |= ARROW_FLAG_NULLABLE;
  return column.with_data(std::make_shared<Type>(std::move(type)), column.chunks());
}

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
    if (format_ == OutputFormat::plan || (table.rows == 0 && !is_first)) return;
    if (format_ == OutputFormat::table) {
      const size_t room = kRowsOnTerminal - std::min(kRowsOnTerminal, rows_before);
      if (room > 0) write_delimited(table.slice(0, std::min(room, table.rows)), is_first);
    } else if (format_ <= OutputFormat::tsv) {
      write_delimited(table, is_first && section_.has_names());
    } else {
      if (is_first) choose_types(table);
      write_typed(table);
    }
  }

  void add_to(Report& report) const override { report.rows_out = rows_; }

 private:
  void write_delimited(const Table& table, bool with_header) {
    const char delimiter = format_ == OutputFormat::tsv ? '\t' : ',';
    std::vector<TextBlock> blocks = delimited_rows(table, delimiter);
    if (with_header) blocks.insert(blocks.begin(), delimited_header(table.names(), delimiter));
    storage_.write_text(number_, std::move(blocks));
  }

  void check_names(const Table& table) const {
    std::set<std::string_view> seen;
    for (const Column& column : table.columns) {
      if (seen.insert(column.name).second || format_ == OutputFormat::xlsx) continue;
      fail(ErrorKind::value, "column-ambiguous",
           "Several columns are named {}, which the format of {} cannot tell apart. Rename one, leave it out "
           "with "
           "`select`, or write CSV.",
           quote(column.name), section_.output.path);
    }
  }

  void choose_types(const Table& table) {
    check_names(table);
    std::vector<std::optional<CellType>> asked;
    std::vector<Column> to_parse, to_infer;
    for (const Column& column : table.columns) {
      const auto& type = asked.emplace_back(sources_.is_text(column) ? sources_.asked_type(column, section_)
                                                                     : CellType::text);
      is_json_.push_back(!type && format_ == OutputFormat::ndjson && sources_.is_json(column));
      if (type && type != CellType::text) to_parse.push_back(column);
      if (!type && !is_json_.back() && sources_.is_untyped(column)) to_infer.push_back(column);
    }
    sources_.survey_cells(to_parse);
    sources_.survey_types(to_infer);
    for (size_t i = 0; i < asked.size(); ++i) {
      const Column& column = table.columns[i];
      const CellType type = asked[i].value_or(CellType::text);
      const bool is_inferred = !asked[i] && !is_json_[i] && sources_.is_untyped(column);
      formats_.push_back(type != CellType::text
                             ? sources_.format(column, type, to_parse)
                             : CellFormat{is_inferred ? sources_.lossless_type(column) : nullptr});
    }
  }

  void write_typed(Table table) {
    for (size_t i = 0; i < formats_.size(); ++i) {
      Column& column = table.columns[i];
      if (formats_[i].type) column = sources_.parse(column, formats_[i]);
      // An Arrow file has one dictionary for a column, and the batches have their own.
      if (column.type().labels && format_ != OutputFormat::parquet) column = decode_dictionary(column);
      if (format_ != OutputFormat::ndjson) column = nullable(compact_text(column));
    }
    if (format_ == OutputFormat::ndjson) return storage_.write_text(number_, json_rows(table, is_json_));
    storage_.write_table(number_, std::move(table));
  }

  Sources& sources_;
  Storage& storage_;
  const Section& section_;
  OutputFormat format_;
  size_t number_;
  std::vector<CellFormat> formats_;  // without a type where a column stays as it is
  std::vector<bool> is_json_;
  size_t rows_ = 0;
  bool has_started_ = false;
};

}  // namespace

StepPtr make_write_step(Sources& sources, Storage& storage, const Section& section, size_t number) {
  return std::make_unique<WriteStep>(sources, storage, section, number);
}

}  // namespace condjoin
