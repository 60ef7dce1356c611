#include "jobs/staging.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/error.hpp"
#include "io/written_form.hpp"
#include "jobs/join_step.hpp"
#include "jobs/needed_columns.hpp"

namespace condjoin {
namespace {

constexpr std::array kSides{Side::left, Side::right};

// The names of the columns that staging adds.
std::string name_of_key(const std::string& name) { return "__condjoin_key__" + name; }
std::string name_of_spelling(const std::string& name) { return "__condjoin_spelling__" + name; }
std::string name_of_merged(const std::string& name) { return "__condjoin_merged__" + name; }

// The write step gives no type to text without an origin.
Column as_it_is(Column column, std::string name) {
  column.name = std::move(name);
  column.origin = Origin();
  return column;
}

std::string spell_ranking(const Keep& keep) {
  if (keep.rule == Keep::Rule::nearest) {
    return fmt::format("nearest({}, {})", keep.nearest_value(Side::left).text(),
                       keep.nearest_value(Side::right).text());
  }
  if (!keep.ranks_by_value()) return "";
  std::vector<std::string> values;
  values.reserve(keep.ranking.size());
  for (const RankedBy& each : keep.ranking)
    values.push_back(each.value.text() + (each.descending ? " desc" : " asc"));
  return fmt::format("{}({})", keep.rule == Keep::Rule::largest ? "largest" : "smallest",
                     fmt::join(values, ", "));
}

bool has_column(const NamedTexts& columns, const std::string& name) {
  return std::ranges::any_of(columns, [&](const auto& column) { return column.first == name; });
}

class StageStep final : public Step {
 public:
  StageStep(std::function<Table(const Table&)> stage, StepPtr write)
      : stage_(std::move(stage)), write_(std::move(write)) {}

  void push(const Batch& batch) override { write_->push({stage_(batch.table)}); }
  void finish() override { write_->finish(); }

 private:
  std::function<Table(const Table&)> stage_;
  StepPtr write_;
};

}  // namespace

Staging::Staging(Sources& sources, const Job& job, const Section& section)
    : sources_(sources), section_(section), as_parquet_(section), join_(section.joins.at(0)) {
  as_parquet_.output.format = OutputFormat::parquet;
  typing_ = bind_join_unloaded(sources, section, join_, shape_of(Side::left), shape_of(Side::right));
  for (const Side side : kSides) {
    columns_of(side).is_needed = needed_columns(job, selection(side).source, shape_of(side).names());
    choose_keys(side);
  }
  refuse_picked_addresses();
  spell_expressions();
  staged_.warnings = typing_->warnings();
  staged_.left_columns = carried_columns(Side::left);
  if (join_.selects_left_rows() || !join_.aggregates.empty()) return;
  staged_.right_columns = carried_columns(Side::right);
  for (const auto& [left, right] : join_.conditions.by) {
    if (left_.keys.contains(left) || right_.keys.contains(right)) merge_by_columns(left, right);
  }
}

// Loose text needs a key even if it is compared as text, since its cells may be staged with a type. They do
// for an aggregate that only counts or picks them.
void Staging::choose_keys(Side side) {
  const Table& shape = shape_of(side);
  for (const std::string& name : typing_->keys(side, shape).names()) {
    const auto own = std::ranges::find(shape.columns, name, &Column::name);
    const Key* key = typing_->find_key(side, name);
    const bool is_converted = key && (key->format || typing_->respells(side, name));
    const bool is_compared = !key || key->use != Use::carried || join_.aggregates.empty();
    if (own == shape.columns.end() || is_converted || (is_compared && sources_.is_loose_text(*own)))
      columns_of(side).keys.insert(name);
  }
}

void Staging::refuse_picked_addresses() const {
  for (const Aggregate& aggregate : join_.aggregates) {
    for (const std::string& name : aggregate.carried_columns()) {
      const Key* key = typing_->find_key(Side::right, name);
      if (!key || !key->format || !key->format->is_address) continue;
      fail(ErrorKind::type, "type-unsupported",
           "On a cluster, {} cannot pick among the addresses of {}. Use a join with `keep`, or run without a "
           "cluster.",
           aggregate.text(), sources_.describe(key->column));
    }
  }
}

std::string Staging::key_name(Side side, const std::string& name) const {
  return columns_of(side).keys.contains(name) ? name_of_key(name) : name;
}

NamedTexts Staging::carried_columns(Side side) const {
  std::vector<std::string> names;
  if (const ColumnNames& chosen = join_.selection(side)) {
    names = *chosen;
  } else {
    const std::vector<std::string> all = shape_of(side).names();
    for (size_t column = 0; column < all.size(); ++column) {
      if (columns_of(side).is_needed[column]) names.push_back(all[column]);
    }
  }
  NamedTexts carried;
  for (const std::string& name : names) carried.emplace_back(name, join_.shown_name(side, name));
  return carried;
}

void Staging::spell_expressions() {
  JoinRequest request = join_;
  request.rename_columns([&](Side side, std::string& name) { name = key_name(side, name); });
  for (const Expr& condition : request.conditions.on) staged_.on.push_back(condition.text());
  staged_.by = request.conditions.by;
  staged_.keep = spell_ranking(request.keep);
  for (const AddedColumn& column : request.added)
    staged_.added.emplace_back(column.name, column.value.text());
  for (const Aggregate& aggregate : request.aggregates)
    staged_.aggregates.emplace_back(aggregate.name, aggregate.text());
}

// The engine shows a `by` column once, filled from both sides, but only if it carries the keys themselves.
void Staging::merge_by_columns(const std::string& left_name, const std::string& right_name) {
  const bool shows_left = has_column(staged_.left_columns, left_name);
  if (shows_left && !join_.shows_both(left_name, right_name))
    std::erase_if(staged_.right_columns, [&](const auto& column) { return column.first == right_name; });
  if (!shows_left && !has_column(staged_.right_columns, right_name)) return;
  const Side shown = shows_left ? Side::left : Side::right;
  if (!join_.keeps_unmatched(opposite(shown))) return;

  const bool respells =
      typing_->respells(Side::left, left_name) || typing_->respells(Side::right, right_name);
  const auto cells_of = [&](Side side) {
    const std::string& name = side == Side::left ? left_name : right_name;
    if (respells) columns_of(side).spellings.insert(name);
    return Expr::column(side, respells ? name_of_spelling(name) : key_name(side, name));
  };
  const std::string merged = name_of_merged(left_name);
  staged_.added.emplace_back(merged,
                             Expr::call("coalesce", {cells_of(shown), cells_of(opposite(shown))}).text());
  staged_.replaced.emplace_back(join_.shown_name(shown, shows_left ? left_name : right_name), merged);
}

bool Staging::adds_columns(Side side) const {
  return !columns_of(side).keys.empty() || !columns_of(side).spellings.empty();
}

Table Staging::staged_rows(Side side, const Table& batch) const {
  const Columns& columns = columns_of(side);
  const bool stays_text = !has_types(section_.output.format);
  Table staged{.rows = batch.rows};
  for (size_t position = 0; position < batch.columns.size(); ++position) {
    const Column& column = batch.columns[position];
    if (columns.is_needed[position])
      staged.columns.push_back(stays_text ? as_it_is(column, column.name) : column);
    if (columns.spellings.contains(column.name))
      staged.columns.push_back(as_it_is(written_text(column), name_of_spelling(column.name)));
  }
  for (const Column& key : typing_->keys(side, batch).columns) {
    if (columns.keys.contains(key.name)) staged.columns.push_back(as_it_is(key, name_of_key(key.name)));
  }
  return staged;
}

StepPtr Staging::make_step(Side side, Storage& storage) const {
  return std::make_unique<StageStep>(
      std::bind_front(&Staging::staged_rows, this, side),
      make_write_step(sources_, storage, as_parquet_, side == Side::left ? 0 : 1));
}

}  // namespace condjoin
