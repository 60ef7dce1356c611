#include "jobs/sources.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/layout.hpp"

namespace condjoin {
namespace {

std::optional<CellType> type_for(const ColumnTypes& types, const SourceReader& reader, size_t column) {
  for (const auto& [name, type] : types) {
    if (find_loosely(reader.names(), name) == column) return type;
  }
  return {};
}

std::vector<const Selection*> joined_selections(const Section& section) {
  std::vector<const Selection*> selections{&section.source};
  for (const JoinSpec& join : section.joins) selections.push_back(&join.with);
  return selections;
}

const char* describe_values(const Type& type) {
  if (type.kind == Kind::boolean) return "true or false";
  if (type.kind == Kind::time) return "times of day";
  if (type.kind == Kind::date) return "dates";
  if (type.kind == Kind::timestamp) return type.zone.empty() ? "dates and times" : "times with a UTC offset";
  return type.kind == Kind::signed_integer ? "whole numbers" : "numbers";
}

}  // namespace

size_t find_named_column(const Table& table, std::string_view name, const Source& source) {
  const std::vector<std::string> names = table.names();
  if (const auto position = find_loosely(names, name)) return *position;
  if (!source.has_names() && !position_of_letters(name)) {
    fail(ErrorKind::key, "source-has-no-header",
         "There is no column {}, since {} has no column names. Add header: true to it, or use the letters A, "
         "B "
         "and so on.",
         quote(name), source.label());
  }
  return find_column(names, name, source.label());
}

SourceReader& Sources::open(const Source& source) {
  for (const auto& reader : readers_) {
    if (reader->source() == source) return *reader;
  }
  const auto number = static_cast<uint32_t>(readers_.size());
  readers_.push_back(std::make_unique<SourceReader>(storage_, source, job_.names_asked_of(source), number));
  return *readers_.back();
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

bool Sources::all_origins(const Column& column, bool (SourceReader::*holds)(size_t) const) const {
  return is_text(column) && std::ranges::all_of(origins_of(column), [&](SourceColumn origin) {
           return (origin.reader->*holds)(origin.column);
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

std::optional<CellType> Sources::asked_type(const Column& column, const Section& section) const {
  for (const auto [reader, position] : origins_of(column)) {
    for (const Selection* selection : joined_selections(section)) {
      if (selection->source != reader->source()) continue;
      if (const auto type = type_for(selection->types, *reader, position)) return type;
    }
    if (const auto type = type_for(section.types, *reader, position)) return type;
  }
  return {};
}

void Sources::check_types(const Section& section) {
  std::vector<std::string> all_names;
  ColumnTypes unfound = section.types;
  for (const Selection* selection : joined_selections(section)) {
    const std::vector<std::string>& names = open(selection->source).names();
    all_names.insert(all_names.end(), names.begin(), names.end());
    std::erase_if(unfound, [&](const auto& type) { return find_loosely(names, type.first).has_value(); });
    for (const auto& [name, type] : selection->types) {
      if (!find_loosely(names, name)) find_column(names, name, selection->source.label());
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

void Sources::survey(std::span<const Column> columns, bool cells) const {
  for (const auto& reader : readers_) {
    const std::vector<size_t> positions = text_columns_of(*reader, columns);
    cells ? reader->survey(positions, {}) : reader->survey({}, positions);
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

CellFormat Sources::format(const Column& column, CellType wanted, std::span<const Column> beside) const {
  const auto [reader, position] = origins_of(column).front();
  return choose_format(wanted, profile(column), reader->spelling(position, text_columns_of(*reader, beside)),
                       reader->describe(position));
}

Column Sources::parse(const Column& column, const CellFormat& format) const {
  try {
    return parse_cells(column, format);
  } catch (const UnparsableCell& cell) {
    std::string place = fmt::format("Column {}", quote(column.name));
    for (const auto [reader, position] : origins_of(column)) {
      const auto row = reader->find_row(position, cell.text);
      if (row) place = fmt::format("Row {} (from 0) of {}", *row, reader->describe(position));
    }
    fail(ErrorKind::value, "cell-unparsable",
         "{} is {}, and the column is read as {}. Correct the cell, drop its row with `reindex`, or choose "
         "another type with `types` (--type {}=text).",
         place, quote(cell.text), describe_values(*format.type), column.name);
  }
}

}  // namespace condjoin
