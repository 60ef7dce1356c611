#include "plan/request.hpp"

#include "base/error.hpp"
#include "base/lists.hpp"
#include "expr/parser.hpp"
#include "plan/option_table.hpp"

namespace condjoin {

Keep read_keep(const ResultOptions& options, const Parameters& parameters) {
  Keep keep = parse_keep(options.keep, parameters);
  keep.count = options.k.value_or(1);
  keep.with_ties = parse_ties(options.ties) == Ties::all;
  keep.reuses_rows = options.reuse;
  keep.seed = options.seed.value_or(0);
  if (keep.count == 0) fail(ErrorKind::value, "option-invalid", "k is 0. Give 1 or more.");
  if (keep.rule == Keep::Rule::all && (options.k || !options.reuse)) {
    fail(ErrorKind::value, "option-invalid",
         "{} needs a rule for which matches are best. Give keep, such as first or largest(r.t).",
         options.k ? "k" : "Using each right row once");
  }
  if (keep.with_ties && keep.ranking.empty()) {
    fail(ErrorKind::value, "option-invalid",
         "Only matches that are ranked by a value can tie. Give keep as smallest, largest or nearest, or "
         "leave ties out.");
  }
  return keep;
}

std::vector<AddedColumn> read_added(const ResultOptions& options, const Parameters& parameters) {
  const How how = parse_how(options.how);
  std::vector<AddedColumn> added;
  for (const auto& [name, text] : options.add) {
    if (std::ranges::count(added, name, &AddedColumn::name) > 0)
      fail(ErrorKind::value, "option-invalid", "add has the name '{}' twice. Rename one.", name);
    added.push_back({name, parse_expression(text, {.parameters = parameters})});
    if ((how == How::semi || how == How::anti) && added.back().value.reads(Side::right)) {
      fail(ErrorKind::value, "option-invalid",
           "The added column '{}' reads the right table, but a {} join has only left rows. Use an inner or a "
           "left join.",
           name, name_of(how));
    }
  }
  return added;
}

JoinRequest::JoinRequest(Conditions given_conditions, ResultOptions given_options,
                         std::vector<Aggregate> given_aggregates)
    : conditions(std::move(given_conditions)),
      options(std::move(given_options)),
      aggregates(std::move(given_aggregates)),
      how(parse_how(options.how)),
      keep(read_keep(options, conditions.parameters)),
      validate(parse_validate(options.validate)),
      added(read_added(options, conditions.parameters)) {
  if (conditions.on.empty() && conditions.by.empty() && !keep.ranks_both_sides())
    fail(ErrorKind::value, "condition-syntax", "There is no condition. Give `on`, `by` or both.");
  if (!aggregates.empty() && how != How::left && how != How::inner)
    fail(ErrorKind::value, "option-invalid", "Aggregates are for left rows, so how must be left or inner.");
}

bool JoinRequest::keeps_unmatched(Side side) const {
  return how == How::outer || how == (side == Side::left ? How::left : How::right);
}

bool JoinRequest::keeps_left_rows_apart() const {
  if (selects_left_rows() || !aggregates.empty()) return true;
  return how == How::left && (allows_one_match(Side::left) || keep.keeps_at_most_one());
}

bool JoinRequest::allows_one_match(Side side) const {
  return validate == Validate::one_to_one ||
         validate == (side == Side::left ? Validate::many_to_one : Validate::one_to_many);
}

std::vector<std::string> JoinRequest::key_columns(Side side) const {
  std::vector<std::string> names = conditions.columns(side);
  append(names, keep.columns(side));
  for (const AddedColumn& column : added) append(names, column.value.columns(side));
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

std::string JoinRequest::shown_name(Side side, const std::string& name) const {
  const ColumnSelection& names = selection(side);
  for (size_t i = 0; names && i < std::min(names->size(), names.new_names.size()); ++i) {
    if ((*names)[i] == name) return names.new_names[i];
  }
  return name;
}

bool JoinRequest::shows_both(const std::string& left_name, const std::string& right_name) const {
  const std::string shown = shown_name(Side::right, right_name);
  return shown != right_name && shown != shown_name(Side::left, left_name);
}

void JoinRequest::rewrite_values(const std::function<Expr(const Expr&)>& rewritten) {
  for (RankedBy& each : keep.ranking) each.value = rewritten(each.value);
  for (AddedColumn& column : added) column.value = rewritten(column.value);
}

void JoinRequest::rename_columns(const std::function<void(Side, std::string&)>& rename) {
  const auto renamed = [&](const Expr& expr) {
    return expr.with_columns([&](ColumnRef column) {
      rename(column.side, column.name);
      return column;
    });
  };
  for (Expr& condition : conditions.on) condition = renamed(condition);
  for (auto& [left, right] : conditions.by) {
    rename(Side::left, left);
    rename(Side::right, right);
  }
  rewrite_values(renamed);
  for (Aggregate& aggregate : aggregates) aggregate.rename(rename);
  for (const Side side : {Side::left, Side::right}) {
    ColumnSelection& names = side == Side::left ? options.left_columns : options.right_columns;
    for (size_t i = 0; names && i < names->size(); ++i) {
      std::string& name = (*names)[i];
      const bool keeps_its_name = i < names.new_names.size() && names.new_names[i] == name;
      rename(side, name);
      if (keeps_its_name) names.new_names[i] = name;
    }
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
