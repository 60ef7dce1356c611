#include "keys/flat_condition.hpp"

#include "base/error.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

using namespace syntax;

[[noreturn]] void refuse(const Expr& expr) {
  fail(ErrorKind::value, "condition-syntax", "{} is not supported.", expr.text());
}

Literal literal_of(const Expr& expr) {
  const Literal* literal = expr.as_literal();
  if (!literal || literal->form == Literal::Form::null) refuse(expr);
  if (literal->form == Literal::Form::duration && find_unit(literal->unit)->months > 0) refuse(expr);
  return *literal;
}

Term term_of(const Expr& expr, bool subtracted) {
  if (expr.is_call(kNegate)) return term_of(expr[0], !subtracted);
  if (expr.is_call(kMissingDiffers)) return term_of(expr[0], subtracted);
  if (expr.as_column()) return {*expr.as_column(), std::nullopt, subtracted};
  if (expr.is_call("coalesce") && expr.arguments().size() == 2 && expr[0].as_column())
    return {*expr[0].as_column(), literal_of(expr[1]), subtracted};
  return {std::nullopt, literal_of(expr), subtracted};
}

std::vector<Term> terms_of(const Expr& expr) {
  if (!expr.is_call(kAdd) && !expr.is_call(kSubtract)) return {term_of(expr, false)};
  std::vector<Term> terms = terms_of(expr[0]);
  terms.push_back(term_of(expr[1], expr.is_call(kSubtract)));
  return terms;
}

bool is_distance(const Expr& expr) {
  return expr.is_call("abs") && expr.arguments().size() == 1 && expr[0].is_call(kSubtract);
}

}  // namespace

std::optional<Side> Operand::side() const {
  for (const Term& term : terms) {
    if (term.column) return term.column->side;
  }
  return std::nullopt;
}

Operand flat_operand(const Expr& expr) {
  if (expr.reads_both()) refuse(expr);
  return {terms_of(expr), expr.text()};
}

Condition flat_condition(const Expr& expr) {
  const std::optional<Op> op = expr.comparison();
  if (!op || expr.is_constant()) refuse(expr);
  if (is_distance(expr[1]) && !is_distance(expr[0]))
    return flat_condition(Expr::compare(expr[1], mirrored(*op), expr[0]));
  if (is_distance(expr[0]) && (op == Op::lt || op == Op::le))
    return {flat_operand(expr[0][0][0]), *op, flat_operand(expr[0][0][1]), literal_of(expr[1])};
  return {flat_operand(expr[0]),
          *op,
          flat_operand(expr[1]),
          std::nullopt,
          expr[0].is_call(kMissingDiffers),
          expr[1].is_call(kMissingDiffers)};
}

}  // namespace condjoin
