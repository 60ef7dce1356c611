#include "expr/parameters.hpp"

#include "base/error.hpp"
#include "expr/binder.hpp"
#include "expr/key_set.hpp"
#include "expr/parser.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

std::optional<Literal> read_constant(std::string_view text) {
  const Expr parsed = parse_expression(text);
  if (parsed.as_literal()) return *parsed.as_literal();
  // The only other constant is a duration in several units, such as 1h30m, which parses as a sum.
  // 2024-01-31 parses as arithmetic too, but is not one word.
  const bool is_one_word = std::ranges::all_of(text, [](char c) { return is_name_character(c) || c == '.'; });
  if (!is_one_word || !parsed.is_call(syntax::kAdd)) return std::nullopt;
  const Table none;
  const Values sum = Binder(none, none).bind(parsed);
  if (denominator(sum.constant) != 1) return std::nullopt;
  return Literal{Literal::Form::duration, sum.constant.str(), false,
                 sum.family == Family::months ? "mo" : "ns"};
}

}  // namespace

Parameter null_parameter() { return {.literal = Literal{Literal::Form::null}}; }
Parameter string_parameter(std::string text) {
  return {.literal = Literal{Literal::Form::text, std::move(text)}};
}
Parameter list_parameter(const Column& members) { return {.list = std::make_shared<KeySet>(members)}; }

Parameter spelled_parameter(std::string_view text) {
  const bool is_code = text.size() > 1 && text[0] == '0' && std::ranges::all_of(text, is_digit);
  std::optional<Literal> constant;
  try {
    if (!is_code && !text.starts_with('(') && !text.starts_with('+')) constant = read_constant(text);
  } catch (const Error&) {
    constant.reset();
  }
  return constant ? Parameter{.literal = std::move(constant)} : string_parameter(std::string(text));
}

}  // namespace condjoin
