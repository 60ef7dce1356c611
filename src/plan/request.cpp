#include "plan/request.hpp"

#include "base/error.hpp"
#include "plan/option_table.hpp"

namespace condjoin {
namespace {

void append(std::vector<std::string>& names, const std::vector<std::string>& more) {
  names.insert(names.end(), more.begin(), more.end());
}

}  // namespace

JoinRequest::JoinRequest(Conditions given_conditions, ResultOptions given_options,
                         std::vector<Aggregate> given_aggregates)
    : conditions(std::move(given_conditions)),
      options(std::move(given_options)),
      aggregates(std::move(given_aggregates)),
      how(parse_how(options.how)),
      keep(parse_keep(options.keep)),
      validate(parse_validate(options.validate)) {
  if (conditions.on.empty() && conditions.by.empty())
    fail(ErrorKind::value, "condition-syntax", "There is no condition. Give `on`, `by` or both.");
  if (!aggregates.empty() && how != How::left && how != How::inner)
    fail(ErrorKind::value, "option-invalid", "Aggregates are for left rows, so how must be left or inner.");
}

bool JoinRequest::keeps_unmatched(Side side) const {
  return how == How::outer || how == (side == Side::left ? How::left : How::right);
}

bool JoinRequest::keeps_left_rows_apart() const {
  if (selects_left_rows() || !aggregates.empty()) return true;
  return how == How::left && (allows_one_match(Side::left) || !lists_all_pairs());
}

bool JoinRequest::allows_one_match(Side side) const {
  return validate == Validate::one_to_one ||
         validate == (side == Side::left ? Validate::many_to_one : Validate::one_to_many);
}

std::vector<std::string> JoinRequest::key_columns(Side side) const {
  std::vector<std::string> names = conditions.columns(side);
  append(names, keep.columns(side));
  for (const Aggregate& aggregate : aggregates) append(names, aggregate.columns(side));
  return names;
}

ColumnNames JoinRequest::carried_columns(Side side) const {
  if (side == Side::left) return options.left_columns;
  if (!selects_left_rows() && aggregates.empty()) return options.right_columns;
  std::vector<std::string> names;
  for (const Aggregate& aggregate : aggregates) append(names, aggregate.carried_columns());
  return names;
}

void JoinRequest::rename_columns(const std::function<void(Side, std::string&)>& rename) {
  for (Expr& condition : conditions.on) {
    condition = condition.with_columns([&](ColumnRef column) {
      rename(column.side, column.name);
      return column;
    });
  }
  for (auto& [left, right] : conditions.by) {
    rename(Side::left, left);
    rename(Side::right, right);
  }
  keep.rename(rename);
  for (Aggregate& aggregate : aggregates) aggregate.rename(rename);
  for (const Side side : {Side::left, Side::right}) {
    ColumnNames& names = side == Side::left ? options.left_columns : options.right_columns;
    if (!names) continue;
    for (std::string& name : *names) rename(side, name);
  }
}

Table carried_from(const Table& table, const JoinRequest& request, Side side) {
  const ColumnNames names = request.carried_columns(side);
  if (!names) return table;
  Table carried{.rows = table.rows};
  for (const std::string& name : *names) {
    if (std::ranges::count(carried.columns, name, &Column::name) == 0)
      carried.columns.push_back(table.column(name, table_name(side)));
  }
  return carried;
}

}  // namespace condjoin
