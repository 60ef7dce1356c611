#include "jobs/sources.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_edits.hpp"
#include "io/cell_spelling.hpp"
#include "jobs/needed_columns.hpp"
#include "jobs/where.hpp"

namespace condjoin {
namespace {

std::vector<const Selection*> joined_selections(const Section& section) {
  std::vector<const Selection*> selections{&section.source};
  for (const JoinSpec& join : section.joins) selections.push_back(&join.with);
  return selections;
}

const char* describe_values(const CellFormat& format) {
  const Type& type = *format.type;
  if (format.is_address) return type.kind == Kind::decimal ? "addresses" : "IPv4 addresses";
  if (type.kind == Kind::boolean) return "true or false";
  if (type.kind == Kind::time) return "times of day";
  if (type.kind == Kind::duration) return "durations";
  if (type.kind == Kind::date) return "dates";
  if (type.kind == Kind::timestamp) {
    if (type.tick_ns == 1) return "times in nanoseconds, which run from 1678 to 2261";
    return type.zone.empty() ? "dates and times without a UTC offset" : "times with a UTC offset";
  }
  return type.kind == Kind::signed_integer ? "whole numbers" : "numbers";
}

// It never advises the type text, under which numbers would be ordered wrongly.
std::string advice_on(std::string_view cell, const CellFormat& format, const FileLabel& file) {
  if (read_infinity(cell)) {
    return fmt::format(
        "This type has no infinity. Add the cell to {}, and write coalesce(..., inf) in a condition.",
        file.option("missing"));
  }
  const bool reads_dates = format.type->kind == Kind::date || format.type->kind == Kind::timestamp;
  if (reads_dates && NumberText::read(cell)) {
    return fmt::format(
        "If it is a spreadsheet's day number or a Unix time, write it as a date. If it stands for no "
        "value, add it to {}.",
        file.option("missing"));
  }
  const auto written = WrittenMoment::read(trim_spaces(cell));
  const DayOrder other_order =
      format.order == DayOrder::day_first ? DayOrder::month_first : DayOrder::day_first;
  if (written && !written->resolve(format.order, format.first_year) &&
      written->resolve(other_order, format.first_year))
    return fmt::format("Correct the cell, or check {}.", file.option("dates"));
  const DecimalMark other_mark = format.mark == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;
  if (!Amount::read(cell, format.mark) && Amount::read(cell, other_mark))
    return fmt::format("Correct the cell, or check {}.", file.option("decimal"));
  return fmt::format(
      "Correct the cell. If its row is no data, such as a total, drop it with {}. If it stands for no "
      "value, add it to {}.",
      file.option("where"), file.option("missing"));
}

}  // namespace

std::optional<CellType> type_asked_in(const ColumnTypes& types, const SourceReader& reader, size_t column) {
  for (const auto& [name, type] : types) {
    if (find_source_column(reader.names(), name, reader.source()) == column) return type;
  }
  return {};
}

SourceReader& Sources::open(const Source& source) {
  for (const auto& reader : readers_) {
    if (reader->source() == source) return *reader;
  }
  const auto number = static_cast<uint32_t>(readers_.size());
  SourceReader& reader =
      *readers_.emplace_back(std::make_unique<SourceReader>(storage_, source, job_.label_of(source), number));
  if (source.is_columnar()) reader.read_only(needed_columns(job_, source, reader.names()));
  if (!source.where.empty()) wheres_[&reader] = std::make_shared<Where>(*this, reader);
  return reader;
}

Error Sources::with_header_advice(const Error& error) const {
  if (!error.code().ends_with("column-missing")) return error;
  for (const auto& reader : readers_) {
    if (error.detail().find(reader->label().name) == std::string::npos) continue;
    const std::string advice = reader->header_advice(job_.names_asked_of(reader->source()));
    if (!advice.empty()) return {error.kind(), error.code(), error.detail() + advice};
  }
  return error;
}

std::vector<Sources::SourceColumn> Sources::origins_of(const Column& column) const {
  const Origin& origin = column.origin;
  if (origin.role == Origin::Role::blended) return merged_[origin.position];
  if (origin.role == Origin::Role::carried) return {{readers_[origin.table].get(), origin.position}};
  return {};
}

Origin Sources::merged_origin(const Column& a, const Column& b) {
  if (!is_text(a) || !is_text(b)) return {};
  std::vector<SourceColumn> origins = origins_of(a);
  for (const SourceColumn& origin : origins_of(b)) origins.push_back(origin);
  auto known = std::ranges::find(merged_, origins);
  if (known == merged_.end()) known = merged_.insert(known, origins);
  return {.role = Origin::Role::blended, .position = static_cast<uint32_t>(known - merged_.begin())};
}

bool Sources::is_untyped(const Column& column) const {
  return is_text(column) && std::ranges::all_of(origins_of(column), [](SourceColumn origin) {
           return origin.reader->is_untyped(origin.column);
         });
}

bool Sources::is_loose_text(const Column& column) const {
  return is_text(column) && std::ranges::any_of(origins_of(column), [](SourceColumn origin) {
           return !origin.reader->source().is_columnar();
         });
}

std::optional<StoredTypes> Sources::stored_types(const Column& column) const {
  StoredTypes all;
  for (const auto [reader, position] : origins_of(column)) {
    const std::optional<StoredTypes> types = reader->stored_types(position);
    if (!types) return {};
    all.add(*types);
  }
  return all;
}

std::string Sources::describe(const Column& column) const {
  const auto [reader, position] = origins_of(column).front();
  return reader->describe(position);
}

bool Sources::has_day_order(const Column& column) const {
  return std::ranges::any_of(origins_of(column),
                             [](SourceColumn origin) { return origin.reader->source().dates.has_value(); });
}

bool Sources::has_own_missing_words(const Column& column) const {
  return std::ranges::any_of(origins_of(column),
                             [](SourceColumn origin) { return !origin.reader->source().missing.empty(); });
}

Column Sources::without_own_missing_words(const Column& column) const {
  Column cells = column;
  for (const SourceColumn& origin : origins_of(column))
    cells = without_words(cells, origin.reader->source().missing);
  return cells;
}

std::optional<CellType> Sources::asked_type(const Column& column, const Section& section) const {
  for (const auto [reader, position] : origins_of(column)) {
    for (const Selection* selection : joined_selections(section)) {
      if (selection->source != reader->source()) continue;
      if (const auto type = type_asked_in(selection->types, *reader, position)) return type;
    }
    if (const auto type = type_asked_in(section.types, *reader, position)) return type;
  }
  return {};
}

void Sources::check_types(const Section& section) {
  std::vector<std::string> all_names;
  ColumnTypes unfound = section.types;
  for (const Selection* selection : joined_selections(section)) {
    const std::vector<std::string>& names = open(selection->source).names();
    all_names.insert(all_names.end(), names.begin(), names.end());
    const auto has_column = [&](const std::string& name) {
      return find_source_column(names, name, selection->source).has_value();
    };
    std::erase_if(unfound, [&](const auto& type) { return has_column(type.first); });
    for (const auto& [name, type] : selection->types) {
      if (!has_column(name)) find_column(names, name, selection->source.label());
    }
  }
  for (const auto& [name, type] : unfound) find_column(all_names, name, "the sources, and `types` names it");
}

std::vector<size_t> Sources::text_columns_of(const SourceReader& reader,
                                             std::span<const Column> columns) const {
  std::vector<size_t> positions;
  for (const Column& column : columns) {
    for (const SourceColumn& origin : origins_of(column)) {
      if (origin.reader == &reader && is_string(column)) positions.push_back(origin.column);
    }
  }
  return positions;
}

void Sources::survey(std::span<const Column> columns, Question question) const {
  for (const auto& reader : readers_) {
    const std::vector<size_t> positions = text_columns_of(*reader, columns);
    if (question == Question::profile) {
      reader->survey(positions, {});
    } else {
      reader->survey({}, positions);
    }
  }
}

ColumnProfile Sources::profile(const Column& column) const {
  ColumnProfile all;
  for (const auto [reader, position] : origins_of(column)) all.merge(reader->profile(position));
  return all;
}

TypePtr Sources::lossless_type(const Column& column) const {
  LosslessType all;
  for (const auto [reader, position] : origins_of(column)) all.merge(reader->lossless(position));
  return all.type();
}

CellFormat Sources::format(const Column& column, CellType wanted) const {
  const auto [reader, position] = origins_of(column).front();
  return choose_format(wanted, profile(column), reader->spelling(position), reader->names()[position]);
}

Column Sources::parse(const Column& column, const CellFormat& format) const {
  try {
    return parse_cells(column, format);
  } catch (const UnparsableCell& cell) {
    const std::vector<SourceColumn> origins = origins_of(column);
    std::string place = fmt::format("A cell of column {}", quote(column.name));
    const SourceReader* owner = origins.front().reader;
    for (const auto [reader, position] : origins) {
      const std::optional<size_t> row = reader->find_row(position, cell.text);
      if (!row) continue;
      place = fmt::format("Row {} (from 0) of {}", *row, reader->describe(position));
      owner = reader;
    }
    fail(ErrorKind::value, "cell-unparsable", "{} is {}, and the column is read as {}. {}", place,
         quote(cell.text), describe_values(format), advice_on(cell.text, format, owner->label()));
  }
}

}  // namespace condjoin
