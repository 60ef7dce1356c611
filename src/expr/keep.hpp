// Which of a left row's matches a join keeps, before any type is known.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"

namespace condjoin {

struct RankedBy {
  Expr value;
  bool descending = false;
};

struct Keep {
  enum class Rule { all, any, first, last, smallest, largest, nearest, random };

  // `rule` is smallest or largest.
  static Keep by_value(Rule rule, Expr value) { return {rule, {{std::move(value), rule == Rule::largest}}}; }

  Rule rule = Rule::all;
  // Of smallest and largest, where later ones break ties. Nearest has its left value and then its right one.
  std::vector<RankedBy> ranking;
  // The options `k`, `ties`, `reuse` and `seed`.
  uint64_t count = 1;
  bool with_ties = false;
  bool reuses_rows = true;
  uint64_t seed = 0;

  const Expr& nearest_value(Side side) const { return ranking[side == Side::left ? 0 : 1].value; }

  bool ranks_by_value() const { return rule == Rule::smallest || rule == Rule::largest; }
  // Then a pair whose first value is missing is no match.
  bool ranks_both_sides() const;
  // Whether it ranks by one right value, in the rule's own direction, so that a sort by that value and then
  // by row has the best match at one end.
  bool ranks_by_one_value() const;
  // Of matches that rank alike, or that are ranked by position.
  bool prefers_later_rows() const { return rule == Rule::last || rule == Rule::largest; }
  bool keeps_at_most_one() const { return rule != Rule::all && count == 1 && !with_ties; }
  // Whether a left row can end up with nothing although some right row passes the conditions.
  bool may_drop_every_match() const { return !reuses_rows || ranks_both_sides(); }

  // Names may repeat.
  std::vector<std::string> columns(Side side) const;
};

// The rule and its ranking. Throws `option-invalid` or `condition-syntax`.
Keep parse_keep(std::string_view text, const Parameters& parameters = {});

}  // namespace condjoin
