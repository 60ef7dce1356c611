#include "expr/condition.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/parser.hpp"

namespace condjoin {

std::vector<Expr> Conditions::all() const {
  if (by.size() + on.size() > kMaxConditions) {
    fail(ErrorKind::value, "limit-exceeded",
         "A join takes at most {} conditions. For a list of values, write `in $list`.", kMaxConditions);
  }
  std::vector<Expr> result;
  result.reserve(by.size() + on.size());
  for (const auto& [left, right] : by) result.push_back(compare_columns(left, right, "=="));
  result.insert(result.end(), on.begin(), on.end());
  return result;
}

std::vector<std::string> Conditions::columns(Side side) const {
  std::vector<std::string> names;
  for (const Expr& condition : all()) std::ranges::move(condition.columns(side), std::back_inserter(names));
  return names;
}

Conditions Conditions::swapped() const {
  Conditions result{.on = all(), .nulls_equal = nulls_equal};
  for (Expr& condition : result.on) condition = condition.swapped();
  return result;
}

Expr compare_columns(std::string left, std::string right, std::string_view op, bool missing_left_differs,
                     bool missing_right_differs) {
  const std::optional<Op> parsed = parse_operator(op);
  if (!parsed)
    fail(ErrorKind::value, "condition-syntax", "'{}' is not an operator. Use ==, !=, <, <=, > or >=.", op);
  const auto operand = [&](Side side, std::string name, bool missing_differs) {
    const Expr column = Expr::column(side, std::move(name));
    return missing_differs && parsed == Op::ne ? Expr::call(syntax::kMissingDiffers, {column}) : column;
  };
  return Expr::compare(operand(Side::left, std::move(left), missing_left_differs), *parsed,
                       operand(Side::right, std::move(right), missing_right_differs));
}

void parse_conditions(std::string_view text, Conditions& into) {
  const Conjuncts parts = parse_conjuncts(text, into.parameters);
  into.on.insert(into.on.end(), parts.conditions.begin(), parts.conditions.end());
  for (const std::string& name : parts.names) into.by.emplace_back(name, name);
}

}  // namespace condjoin
