#include "expr/condition.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

constexpr std::pair<std::string_view, Op> kOperators[] = {{"==", Op::eq}, {"!=", Op::ne}, {"<", Op::lt},
                                                          {"<=", Op::le}, {">", Op::gt},  {">=", Op::ge},
                                                          {"=", Op::eq},  {"<>", Op::ne}};

std::string quoted(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

std::string text_of(const Literal& literal) {
  if (literal.form == Literal::Form::text) return quoted(literal.text, '\'');
  std::string text = (literal.negative ? "-" : "") + literal.text;
  for (const auto& [name, nanoseconds] : kDurationUnits) text += nanoseconds == literal.unit_ns ? name : "";
  return text;
}

std::string text_of(const ColumnRef& column) {
  const bool plain = !column.name.empty() && std::ranges::all_of(column.name, is_name_character);
  return (column.side == Side::left ? "l." : "r.") + (plain ? column.name : quoted(column.name, '"'));
}

}  // namespace

Op mirrored(Op op) {
  constexpr Op kMirrored[] = {Op::eq, Op::ne, Op::gt, Op::ge, Op::lt, Op::le};
  return kMirrored[static_cast<int>(op)];
}

std::optional<Op> parse_operator(std::string_view text) {
  for (const auto& [name, op] : kOperators) {
    if (name == text) return op;
  }
  return std::nullopt;
}

std::optional<Side> Operand::side() const {
  for (const Term& term : terms) {
    if (term.column) return term.column->side;
  }
  return std::nullopt;
}

std::string Operand::text() const {
  std::string text;
  for (const Term& term : terms) {
    text += text.empty() ? (term.subtracted ? "-" : "") : (term.subtracted ? " - " : " + ");
    if (term.column && term.literal) {
      text += fmt::format("coalesce({}, {})", text_of(*term.column), text_of(*term.literal));
    } else {
      text += term.column ? text_of(*term.column) : text_of(*term.literal);
    }
  }
  return text;
}

std::string Condition::text() const {
  const std::string_view name = kOperators[static_cast<int>(op)].first;
  if (band)
    return fmt::format("abs({} - {}) {} {}", a.text(), b.terms.size() > 1 ? "(" + b.text() + ")" : b.text(),
                       name, text_of(*band));
  return fmt::format("{} {} {}", a.text(), name, b.text());
}

std::vector<Condition> Conditions::all() const {
  if (by.size() + on.size() > kMaxConditions) {
    fail(ErrorKind::value, "limit-exceeded",
         "A join takes at most {} conditions. For a list of values, use filter_in.", kMaxConditions);
  }
  std::vector<Condition> result;
  result.reserve(by.size() + on.size());
  for (const auto& [left, right] : by) result.push_back(compare_columns(left, right, "=="));
  result.insert(result.end(), on.begin(), on.end());
  return result;
}

std::vector<std::string> Conditions::columns(Side side) const {
  std::vector<std::string> names;
  for (const Condition& condition : all()) {
    for (const Operand* operand : {&condition.a, &condition.b}) {
      for (const Term& term : operand->terms) {
        if (term.column && term.column->side == side) names.push_back(term.column->name);
      }
    }
  }
  return names;
}

Conditions Conditions::swapped() const {
  Conditions result{.on = all(), .nulls_equal = nulls_equal};
  for (Condition& condition : result.on) {
    for (Operand* operand : {&condition.a, &condition.b}) {
      for (Term& term : operand->terms) {
        if (term.column) term.column->side = opposite(term.column->side);
      }
    }
  }
  return result;
}

Operand column_operand(Side side, std::string name) {
  return {{Term{.column = ColumnRef{side, std::move(name)}}}};
}

Condition compare_columns(std::string left, std::string right, std::string_view op) {
  const std::optional<Op> parsed = parse_operator(op);
  if (!parsed)
    fail(ErrorKind::value, "condition-syntax", "'{}' is not an operator. Use ==, !=, <, <=, > or >=.", op);
  return {column_operand(Side::left, std::move(left)), *parsed,
          column_operand(Side::right, std::move(right))};
}

}  // namespace condjoin
