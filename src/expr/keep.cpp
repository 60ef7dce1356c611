#include "expr/keep.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/parser.hpp"
#include "expr/tokens.hpp"

namespace condjoin {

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
