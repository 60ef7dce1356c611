#include "expr/keep.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/name_table.hpp"
#include "expr/parser.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

using Rule = Keep::Rule;

constexpr Named<Rule> kRules[] = {{"all", Rule::all},           {"any", Rule::any},
                                  {"first", Rule::first},       {"last", Rule::last},
                                  {"smallest", Rule::smallest}, {"largest", Rule::largest},
                                  {"nearest", Rule::nearest},   {"random", Rule::random}};

bool has_direction(const Expr& argument) {
  return argument.is_call(syntax::kAscending) || argument.is_call(syntax::kDescending);
}

bool reads_only(const Expr& value, Side side) { return value.reads(side) && !value.reads(opposite(side)); }

bool reads(const std::vector<RankedBy>& ranking, Side side) {
  return std::ranges::any_of(ranking, [=](const RankedBy& each) { return each.value.reads(side); });
}

}  // namespace

bool Keep::ranks_both_sides() const { return reads(ranking, Side::left) && reads(ranking, Side::right); }

bool Keep::ranks_by_one_value() const {
  return ranks_by_value() && ranking.size() == 1 && ranking[0].descending == (rule == Rule::largest) &&
         !ranks_both_sides();
}

std::vector<std::string> Keep::columns(Side side) const {
  std::vector<std::string> names;
  for (const RankedBy& each : ranking) std::ranges::move(each.value.columns(side), std::back_inserter(names));
  return names;
}

Keep parse_keep(std::string_view text, const Parameters& parameters) {
  std::string_view name = text.substr(0, text.find('('));
  while (name.ends_with(' ')) name.remove_suffix(1);
  Keep keep{choose_named("keep", name, kRules)};
  const bool ranks = keep.rule == Rule::nearest || keep.ranks_by_value();
  const bool has_arguments = text.find('(') != std::string_view::npos;
  if (!ranks && has_arguments) fail_syntax(text, name.size(), "This keep takes no column.");
  if (!ranks) return keep;
  if (!has_arguments) fail_syntax(text, name.size(), "Expected `(`.");

  const Expr call = parse_expression(text, {.parameters = parameters});
  if (!call.is_call(lowercase(name))) fail_syntax(text, text.rfind(')'), "Nothing may follow the ranking.");
  for (const Expr& argument : call.arguments()) {
    keep.ranking.push_back(has_direction(argument)
                               ? RankedBy{argument[0], argument.is_call(syntax::kDescending)}
                               : RankedBy{argument, keep.rule == Rule::largest});
  }
  if (keep.rule != Rule::nearest) {
    if (!reads(keep.ranking, Side::right))
      fail_syntax(text, name.size(), "A ranking must read a right column, as in largest(r.t).");
    return keep;
  }
  const bool is_pair = keep.ranking.size() == 2 && std::ranges::none_of(call.arguments(), has_direction);
  if (is_pair && reads_only(call[0], Side::right)) std::swap(keep.ranking[0], keep.ranking[1]);
  if (!is_pair || !reads_only(keep.ranking[0].value, Side::left) ||
      !reads_only(keep.ranking[1].value, Side::right))
    fail_syntax(text, name.size(), "nearest takes a left and a right value, as in nearest(l.t, r.t).");
  return keep;
}

}  // namespace condjoin
