// What a join asks of a pair of rows, before any type is known.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/tree.hpp"

namespace condjoin {

// Everything that must hold for two rows to match.
struct Conditions {
  // None of them is an `and`.
  std::vector<Expr> on;
  // Equal columns, left and right, that appear once in the result.
  std::vector<std::pair<std::string, std::string>> by;
  bool nulls_equal = false;
  // The call's parameters, for all its expressions.
  Parameters parameters;

  // `by` as equalities, and then `on`.
  std::vector<Expr> all() const;
  // The columns of one side that the conditions read. Names may repeat.
  std::vector<std::string> columns(Side side) const;
  // The same join with left and right exchanged.
  Conditions swapped() const;
};

inline constexpr size_t kMaxConditions = 256;

// `l.left op r.right`, with `op` as it is written in a condition. Under `!=`, the missing values of either
// column can be made to differ from everything, as NumPy's NaN does.
Expr compare_columns(std::string left, std::string right, std::string_view op,
                     bool missing_left_differs = false, bool missing_right_differs = false);

// Adds the conditions in `text`; a bare column name goes to `by`. Throws `condition-syntax`.
void parse_conditions(std::string_view text, Conditions& into);

}  // namespace condjoin
