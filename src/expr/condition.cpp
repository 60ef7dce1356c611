#include "expr/condition.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/parser.hpp"
#include "expr/tokens.hpp"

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

void parse_conditions(std::string_view text, Conditions& into, const Parameters& parameters) {
  const Conjuncts parts = parse_conjuncts(text, parameters);
  into.on.insert(into.on.end(), parts.conditions.begin(), parts.conditions.end());
  for (const std::string& name : parts.names) into.by.emplace_back(name, name);
}

Keep parse_keep(std::string_view text) {
  static const std::vector<std::string> kRules{"all",      "any",     "first",  "last",
                                               "smallest", "largest", "nearest"};
  std::string_view name = text.substr(0, text.find('('));
  while (name.ends_with(' ')) name.remove_suffix(1);
  Keep keep{static_cast<Keep::Rule>(choose_option("keep", name, kRules))};
  const bool nearest = keep.rule == Keep::Rule::nearest;
  const bool ranks = nearest || keep.rule == Keep::Rule::smallest || keep.rule == Keep::Rule::largest;
  const bool has_arguments = text.find('(') != std::string_view::npos;
  if (!ranks && has_arguments) fail_syntax(text, name.size(), "This keep takes no column.");
  if (!ranks) return keep;
  if (!has_arguments) fail_syntax(text, name.size(), "Expected `(`.");

  const Expr ranking = parse_expression(text);
  const std::vector<std::string> left = ranking.columns(Side::left), right = ranking.columns(Side::right);
  const bool only_columns = std::ranges::all_of(ranking.arguments(), &Expr::as_column);
  if (!only_columns || left.size() != (nearest ? 1 : 0) || right.size() != 1) {
    fail_syntax(text, name.size(),
                nearest ? "nearest takes a left and a right column, as in nearest(l.t, r.t)."
                        : "Matches are ranked by a right column, as in largest(r.t).");
  }
  if (nearest) keep.left_column = left[0];
  keep.right_column = right[0];
  return keep;
}

}  // namespace condjoin
