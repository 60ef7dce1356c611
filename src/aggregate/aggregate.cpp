#include "aggregate/aggregate.hpp"

#include "aggregate/functions.hpp"
#include "base/error.hpp"

namespace condjoin {
namespace {

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

}  // namespace

std::vector<ColumnUse> Aggregate::uses() const {
  if (!column) return {};
  return {{Side::right, *column, function->use}};
}

std::vector<std::string> Aggregate::columns(Side side) const {
  std::vector<std::string> names;
  for (const ColumnUse& used : uses()) {
    if (used.side == side) names.push_back(used.name);
  }
  return names;
}

std::vector<std::string> Aggregate::carried_columns() const {
  std::vector<std::string> names;
  for (const ColumnUse& used : uses()) {
    if (used.use == ArgumentUse::carried || used.use == ArgumentUse::ordered) names.push_back(used.name);
  }
  return names;
}

void Aggregate::rename(const std::function<void(Side, std::string&)>& change) {
  if (column) change(Side::right, *column);
}

std::string Aggregate::text() const {
  return fmt::format("{}({})", function->name, column ? Expr::column(Side::right, *column).text() : "*");
}

Aggregate parse_aggregate(std::string name, std::string_view function, std::optional<std::string> column) {
  const AggregateFunction& found = find_aggregate_function(function, name);
  if (!column && found.use != ArgumentUse::counted) {
    fail(ErrorKind::value, "option-invalid", "Aggregate '{}' needs a right column to take the {} of.", name,
         function);
  }
  return {std::move(name), &found, std::move(column)};
}

Aggregate parse_aggregate(std::string name, std::string_view text) {
  text = trimmed(text);
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')'))
    return parse_aggregate(std::move(name), text, {});
  std::string_view column = trimmed(text.substr(open + 1, text.size() - open - 2));
  if (column.starts_with("r.")) column.remove_prefix(2);
  if (column.size() > 1 && column.starts_with('"') && column.ends_with('"'))
    column = column.substr(1, column.size() - 2);
  const bool counts_matches = column.empty() || column == "*";
  return parse_aggregate(std::move(name), trimmed(text.substr(0, open)),
                         counts_matches ? std::nullopt : std::optional<std::string>(column));
}

}  // namespace condjoin
