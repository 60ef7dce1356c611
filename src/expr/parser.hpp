// Turns the text of an expression into a tree. It knows no function: the binder checks those.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"

namespace condjoin {

struct ParseOptions {
  // The side of a column that is written without `l.` or `r.`. Without one, such a name is an error.
  std::optional<Side> bare_side;
  Parameters parameters;
};

// Throws `condition-syntax`, `parameter-missing` or `limit-exceeded`.
Expr parse_expression(std::string_view text, const ParseOptions& options = {});

// A condition on one table. Its columns may be bare, and all count as the left side's.
Expr parse_row_filter(std::string_view text, const Parameters& parameters);

// The parts of a join's condition between its outermost `and`s.
struct Conjuncts {
  std::vector<Expr> conditions;
  std::vector<std::string> names;  // the parts that are only a bare name
};

Conjuncts parse_conjuncts(std::string_view text, const Parameters& parameters);

}  // namespace condjoin
