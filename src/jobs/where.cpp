#include "jobs/where.hpp"

#include <algorithm>

#include "expr/evaluate.hpp"
#include "expr/parser.hpp"
#include "jobs/job_parameters.hpp"

namespace condjoin {
namespace {

// Whether the condition parses no cell, whatever its columns hold.
bool is_text_test(const Expr& condition) {
  ColumnUses uses;
  uses.add_condition(condition);
  return std::ranges::all_of(uses.columns, [&](const ColumnUses::Used& used) {
    const Constants constants(uses.company[used.group].strings, false);
    return used.use < Use::ordered && !constants.has_date && !constants.has_time_of_day;
  });
}

}  // namespace

Where::Where(const Sources& sources, SourceReader& reader) {
  const Source& source = reader.source();
  const auto with_exact_name = [&](const ColumnRef& column) {
    const size_t position = find_named_column(reader.names(), column.name, source);
    reader.always_read(position);
    return ColumnRef{Side::left, reader.names()[position]};
  };
  const Parameters parameters = values_of(source.where_parameters);
  std::vector<Expr> text_tests, others;
  for (const std::string& text : source.where) {
    for (const Expr& part : parse_row_filter(text, parameters).with_columns(with_exact_name).conjuncts())
      (is_text_test(part) ? text_tests : others).push_back(part);
  }
  const auto asked = [&](const Column& column) {
    return type_asked_in(source.where_types, reader, column.origin.position);
  };
  for (const std::vector<Expr>* parts : {&text_tests, &others}) {
    if (parts->empty()) continue;
    const Expr condition = Expr::all_of(*parts);
    ColumnUses uses;
    uses.add_condition(condition);
    KeyTyping typing(sources, asked, uses, reader.shape());
    const Expr for_keys = typing.for_keys(condition);
    stages_.push_back({std::move(typing), for_keys});
    // A survey covers rows that `row_slice` may leave out, so a cell that cannot be parsed only drops its
    // row.
    reader.survey_only([this](const Table& batch) { return filter(batch, OnUnparsable::give_null); });
  }
}

Table Where::filter(Table batch, OnUnparsable on_unparsable, std::vector<size_t>* row_numbers) const {
  for (const Stage& stage : stages_) {
    const RowMask mask =
        rows_passing(stage.condition, Side::left, stage.typing.keys(Side::left, batch, on_unparsable));
    if (row_numbers) {
      std::vector<size_t> kept;
      for (size_t row = 0; row < batch.rows; ++row) {
        if (bit_at(mask.data(), row)) kept.push_back((*row_numbers)[row]);
      }
      *row_numbers = std::move(kept);
    }
    batch = take_where(batch, mask);
  }
  return batch;
}

void Where::rule_out(const SourceReader& reader, PartFlags& needed) const {
  for (const Stage& stage : stages_)
    rule_out_failing(reader, stage.typing.keys(Side::left, reader.shape()), stage.condition, needed);
}

std::vector<Warning> Where::warnings() const {
  std::vector<Warning> all;
  for (const Stage& stage : stages_) std::ranges::copy(stage.typing.warnings(), std::back_inserter(all));
  return all;
}

}  // namespace condjoin
