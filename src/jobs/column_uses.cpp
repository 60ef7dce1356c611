#include "jobs/column_uses.hpp"

#include <algorithm>

#include "expr/functions.hpp"

namespace condjoin {
namespace {

bool is_call_of(const Expr& node, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return node.is_call(name); });
}

bool is_logic(const Expr& node) { return is_call_of(node, {syntax::kAnd, syntax::kOr, syntax::kNot}); }

bool is_equality_test(const Expr& node) {
  if (const std::optional<Op> op = node.comparison()) return !is_ordering(*op);
  return is_call_of(node, {syntax::kIsNull, syntax::kNotDistinct, syntax::kIn});
}

bool is_ordering_test(const Expr& node) {
  if (const std::optional<Op> op = node.comparison()) return is_ordering(*op);
  return node.is_call(syntax::kOverlaps);
}

// Its result is one of its arguments, or a list of them.
bool passes_values_on(const Expr& node) {
  return is_call_of(node, {"coalesce", "if", syntax::kTuple, syntax::kMissingDiffers});
}

bool gives_text(const Expr& node) { return is_call_of(node, {"lower", "upper", "trim"}); }

// It takes a date, and gives something that is none.
bool takes_part_of_date(const Expr& node) {
  return is_call_of(node, {"year", "month", "day", "hour", "isodow", "time"});
}

// The least use of the columns in `value`: beside a number or under arithmetic, text must be parsed.
Use use_demanded_by(const Expr& value) {
  if (const Literal* literal = value.as_literal()) {
    using enum Literal::Form;
    const bool fits_text = literal->form == text || literal->form == infinity || literal->form == null;
    return fits_text ? Use::carried : Use::computed;
  }
  if (!value.is_call() || gives_text(value)) return Use::carried;
  const bool ranks = is_call_of(value, {"least", "greatest"});
  if (!ranks && !passes_values_on(value)) return Use::computed;
  Use use = ranks ? Use::ordered : Use::carried;
  for (const Expr& argument : std::span(value.arguments()).subspan(value.is_call("if") ? 1 : 0))
    use = std::max(use, use_demanded_by(argument));
  return use;
}

}  // namespace

bool is_text_function(const Expr& node) {
  const ScalarFunction* function = node.is_call() ? find_scalar_function(node.name()) : nullptr;
  return function && function->takes == ScalarFunction::Takes::text;
}

size_t ColumnUses::new_group() {
  company.emplace_back();
  return merged_into_.emplace_back(merged_into_.size());
}

// Finds a root in the union-find forest of groups. Expressions are small, so paths are not compressed.
size_t ColumnUses::current(size_t group) const {
  while (merged_into_[group] != group) group = merged_into_[group];
  return group;
}

void ColumnUses::add_condition(const Expr& condition) {
  if (condition.comparison() == Op::eq && condition[0].as_column() && condition[1].as_column() &&
      condition.reads_both()) {
    const size_t group = new_group();
    for (const Expr& operand : condition.arguments()) add_to_group(operand, Use::equated, group);
    return;
  }
  add_to_group(condition, Use::computed, new_group());
}

void ColumnUses::add_value(const Expr& value, Use use) {
  add_to_group(value, std::max(use, use_demanded_by(value)), new_group());
}

void ColumnUses::add_to_group(const Expr& value, Use use, size_t group) {
  group = current(group);
  if (const ColumnRef* column = value.as_column()) return add_column(*column, use, group);
  if (const Literal* literal = value.as_literal()) {
    if (literal->form == Literal::Form::text) company[group].strings.push_back(literal->text);
    company[group].has_duration |= literal->form == Literal::Form::duration;
    return;
  }
  if (is_text_function(value)) {
    company[group].has_text_function |= gives_text(value);
    value.walk([&](const Expr& node) {
      if (node.as_column()) written.push_back(*node.as_column());
    });
    return;
  }
  std::span<const Expr> arguments = value.arguments();
  if (is_logic(value)) {
    for (const Expr& part : arguments) add_to_group(part, Use::computed, new_group());
    return;
  }
  if (value.is_call("if") && !arguments.empty()) {
    add_to_group(arguments[0], Use::computed, new_group());
    arguments = arguments.subspan(1);
  } else if (is_equality_test(value) || is_ordering_test(value)) {
    group = new_group();
    use = is_ordering_test(value) ? Use::ordered : Use::tested;
    for (const Expr& argument : arguments) use = std::max(use, use_demanded_by(argument));
  } else if (takes_part_of_date(value) || is_call_of(value, {"date", "date_trunc"})) {
    if (takes_part_of_date(value)) group = new_group();
    company[group].has_date_function = true;
    // The first argument of date_trunc is a unit.
    arguments = arguments.last(std::min<size_t>(arguments.size(), 1));
  }
  for (const Expr& argument : arguments) add_to_group(argument, use, group);
}

// A column that is met again brings its earlier group into this one.
void ColumnUses::add_column(const ColumnRef& column, Use use, size_t group) {
  const auto known = std::ranges::find_if(columns, [&](const Used& used) {
    return used.column.side == column.side && used.column.name == column.name;
  });
  if (known == columns.end()) return columns.push_back({column, use, group});
  known->use = std::max(known->use, use);
  const size_t earlier = known->group;
  if (earlier == group) return;
  merged_into_[earlier] = group;
  const Company more = std::exchange(company[earlier], {});
  Company& all = company[group];
  all.strings.insert(all.strings.end(), more.strings.begin(), more.strings.end());
  all.has_text_function |= more.has_text_function;
  all.has_duration |= more.has_duration;
  all.has_date_function |= more.has_date_function;
  for (Used& used : columns) used.group = used.group == earlier ? group : used.group;
}

}  // namespace condjoin
