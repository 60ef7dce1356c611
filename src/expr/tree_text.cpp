// Prints a tree, with only the parentheses that its shape needs.
#include <algorithm>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "expr/tokens.hpp"
#include "expr/tree.hpp"

namespace condjoin {
namespace {

using namespace syntax;

// How tightly an operator binds.
constexpr int kOrLevel = 1, kAndLevel = 2, kNotLevel = 3, kTestLevel = 4, kSumLevel = 5, kProductLevel = 6,
              kAtomLevel = 7;

struct Printed {
  std::string text;
  int level = kAtomLevel;
};

Printed print(const Expr& expr);

// In parentheses if it binds more loosely than `level`.
std::string at_level(const Expr& expr, int level) {
  const Printed printed = print(expr);
  return printed.level < level ? "(" + printed.text + ")" : printed.text;
}

std::string joined(std::span<const Expr> parts, std::string_view separator, int level = kOrLevel) {
  std::string text;
  for (const Expr& part : parts) text.append(text.empty() ? "" : separator).append(at_level(part, level));
  return text;
}

std::string in_quotes(std::string_view text, char quote) {
  std::string result;
  append_quoted(text, quote, result);
  return result;
}

std::string text_of(const Literal& literal) {
  if (literal.form == Literal::Form::text) return in_quotes(literal.text, '\'');
  if (literal.form == Literal::Form::null) return "null";
  if (literal.form == Literal::Form::boolean) return literal.text == "1" ? "true" : "false";
  return (literal.negative ? "-" : "") + literal.text + literal.unit;
}

std::string text_of(const ColumnRef& column) {
  const bool plain = !column.name.empty() && std::ranges::all_of(column.name, is_name_character);
  return (column.side == Side::left ? "l." : "r.") + (plain ? column.name : in_quotes(column.name, '"'));
}

Printed print_test(const Expr& expr, std::string_view words) {
  std::string text = fmt::format("{} {}", at_level(expr[0], kSumLevel), words);
  if (expr.arguments().size() > 1) text += " " + at_level(expr[1], kSumLevel);
  return {text, kTestLevel};
}

Printed print_negation(const Expr& negated) {
  if (negated.is_call(kIsNull)) return print_test(negated, "is not null");
  if (negated.is_call(kNotDistinct)) return print_test(negated, "is distinct from");
  if (negated.is_call(kIn) || negated.is_call(kLike)) return print_test(negated, "not " + negated.name());
  return {"not " + at_level(negated, kNotLevel), kNotLevel};
}

Printed print_arithmetic(const Expr& expr, int level) {
  return {fmt::format("{} {} {}", at_level(expr[0], level), expr.name(), at_level(expr[1], level + 1)),
          level};
}

Printed print_function(const Expr& expr) {
  std::span<const Expr> arguments = expr.arguments();
  std::string order;
  if (!arguments.empty() && arguments.back().is_call(kOrderBy)) {
    order = " order by " + joined(arguments.back().arguments(), ", ");
    arguments = arguments.first(arguments.size() - 1);
  }
  return {fmt::format("{}({}{})", expr.name(), joined(arguments, ", "), order)};
}

Printed print(const Expr& expr) {
  if (expr.as_column()) return {text_of(*expr.as_column())};
  if (expr.as_literal()) return {text_of(*expr.as_literal())};
  if (expr.as_parameter()) return {"$" + expr.name()};
  const std::string& name = expr.name();
  if (name == kOr) return {joined(expr.arguments(), " or ", kAndLevel), kOrLevel};
  if (name == kAnd) return {joined(expr.arguments(), " and ", kNotLevel), kAndLevel};
  if (name == kNot) return print_negation(expr[0]);
  if (expr.comparison() || name == kIsNull || name == kNotDistinct || name == kIn || name == kLike ||
      name == kOverlaps) {
    return print_test(expr, name);
  }
  if (name == kAdd || name == kSubtract) return print_arithmetic(expr, kSumLevel);
  if (name == kMultiply || name == kDivide) return print_arithmetic(expr, kProductLevel);
  if (name == kNegate) return {"-" + at_level(expr[0], kAtomLevel)};
  if (name == kTuple || as_interval(expr)) return {name[0] + joined(expr.arguments(), ", ") + name[1]};
  if (name == kMissingDiffers) return print(expr[0]);
  if (name == kStar) return {"*"};
  if (name == kDistinct) return {"distinct " + expr[0].text()};
  if (name == kFilter) return {fmt::format("{} filter (where {})", expr[0].text(), expr[1].text())};
  if (name == kOrderBy) return {"order by " + joined(expr.arguments(), ", ")};
  if (name == kAscending) return {expr[0].text() + " asc"};
  if (name == kDescending) return {expr[0].text() + " desc"};
  if (name.find(' ') != std::string::npos) return {name + " " + at_level(expr[0], kAtomLevel)};
  return print_function(expr);
}

}  // namespace

std::string Expr::text() const { return print(*this).text; }

}  // namespace condjoin
