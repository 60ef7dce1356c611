// A comparison of two sums, each of one side's columns: the conditions that the keys can answer.
#pragma once

#include "expr/condition.hpp"

namespace condjoin {

// A column, a literal, or both: coalesce(column, literal).
struct Term {
  std::optional<ColumnRef> column;
  std::optional<Literal> literal;
  bool subtracted = false;
};

struct Operand {
  std::vector<Term> terms;
  std::string text;

  // Nothing for a constant.
  std::optional<Side> side() const;
};

// `a op b`, or with a `band`, `abs(a - b) op band`.
struct Condition {
  Operand a;
  Op op = Op::eq;
  Operand b;
  std::optional<Literal> band;
  bool missing_a_differs = false;
  bool missing_b_differs = false;
};

// Each throws `condition-syntax` for any other tree.
Operand flat_operand(const Expr& expr);
Condition flat_condition(const Expr& expr);

}  // namespace condjoin
