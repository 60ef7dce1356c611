// Recursive descent, with one function for each rule:
//
//   expression  := conjunction ("or" conjunction)*
//   conjunction := negation ("and" negation)*
//   negation    := "not" negation | test ("is" ["not"] ("null" | "distinct from" sum))*
//   test        := sum [(operator sum)+ | "overlaps" sum
//                       | ["not"] ("between" sum "and" sum | "in" sum | "like" sum)]
//   sum         := product (("+" | "-") product)*
//   product     := factor (("*" | "/") factor)*
//   factor      := ("-" | "+") factor | column | literal | parameter | brackets | call
//   brackets    := ("(" | "[") expression ("," expression)* (")" | "]")
//   call        := name "(" [arguments] ")" ["filter (where" expression ")"]
//   arguments   := "*" | ["distinct"] sorted ["order by" sorted]
//   sorted      := expression ["asc" | "desc"] ["," sorted]
#include "expr/parser.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

using namespace syntax;
using Form = Token::Form;

constexpr int kMaxNesting = 64;
constexpr std::string_view kReservedWords[] = {"and", "or", "not", "is", "in", "between", "like", "overlaps"};
constexpr const char* kBareNameAdvice = "Write a column as l.name or r.name, and a string in single quotes.";

Expr negated_if(bool negate, Expr expr) { return negate ? Expr::call(kNot, {std::move(expr)}) : expr; }

class Parser {
 public:
  Parser(std::string_view text, std::optional<Side> bare_side, const Parameters& parameters)
      : text_(text), tokens_(tokenize(text)), bare_side_(bare_side), parameters_(parameters) {}

  Expr whole_text() {
    Expr result = expression();
    if (token().form != Form::end) fail_here(advice_on_sign("Expected `and`, `or` or the end of the text."));
    return result;
  }

  // Whether `expr` is a bare name that has no side. It then no longer counts as an error.
  bool take_stray_name(const Expr& expr) {
    return std::erase_if(stray_names_, [&](const StrayName& stray) { return stray.node.is_same_node(expr); });
  }

  void refuse_stray_names() const {
    if (!stray_names_.empty()) fail_syntax(text_, stray_names_[0].at, kBareNameAdvice);
  }

 private:
  struct StrayName {
    Expr node;
    size_t at;
  };

  const Token& token(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool is(std::string_view text, size_t ahead = 0) const {
    return (token(ahead).form == Form::word || token(ahead).form == Form::symbol) &&
           lowercase(token(ahead).text) == text;
  }
  bool is_name() const { return token().form == Form::word || token().form == Form::quoted_name; }
  bool is_reserved(size_t ahead = 0) const {
    return std::ranges::any_of(kReservedWords, [&](std::string_view word) { return is(word, ahead); });
  }
  std::optional<Op> operator_here() const {
    return token().form == Form::symbol ? parse_operator(token().text) : std::nullopt;
  }
  bool accept(std::string_view text) {
    if (!is(text)) return false;
    ++next_;
    return true;
  }
  [[noreturn]] void fail_here(std::string_view cause) const { fail_syntax(text_, token().at, cause); }
  void expect(std::string_view text) {
    if (!accept(text)) fail_here(advice_on_sign(fmt::format("Expected `{}`.", text)));
  }

  // What to write in place of a sign from another language, if one comes next.
  std::string advice_on_sign(std::string otherwise) const {
    if (is("|") || is("||")) return "Write `or` for this sign.";
    if (is("&") || is("&&")) return "Write `and` for this sign.";
    if (is("!") || is("~")) return "Write `not` for this sign.";
    if (is("^")) return "Write a power as pow(x, 2).";
    if (is("%")) return "There is no remainder. Write x - n * floor(x / n).";
    return otherwise;
  }

  // Every cycle of the grammar passes through here, which bounds the stack.
  Expr nested(Expr (Parser::*rule)()) {
    if (++nesting_ > kMaxNesting) fail_here("This expression is nested too deeply.");
    Expr result = (this->*rule)();
    --nesting_;
    return result;
  }

  Expr expression() {
    std::vector<Expr> parts{nested(&Parser::conjunction)};
    while (accept("or")) parts.push_back(nested(&Parser::conjunction));
    return Expr::any_of(parts);
  }

  Expr conjunction() {
    std::vector<Expr> parts{negation()};
    while (accept("and")) parts.push_back(negation());
    return Expr::all_of(parts);
  }

  Expr negation() {
    if (accept("not")) return Expr::call(kNot, {nested(&Parser::negation)});
    Expr result = test();
    while (accept("is")) {
      const bool negate = accept("not");
      if (accept("null")) {
        result = negated_if(negate, Expr::call(kIsNull, {result}));
        continue;
      }
      if (!accept("distinct")) fail_here("Expected `null` or `distinct from`.");
      expect("from");
      result = negated_if(!negate, Expr::call(kNotDistinct, {result, sum()}));
    }
    return result;
  }

  Expr test() {
    Expr first = sum();
    if (operator_here()) return comparisons(first);
    if (accept("overlaps")) return overlap_with(first);
    const bool negate = accept("not");
    if (accept("between")) {
      const Expr low = sum();
      expect("and");
      return negated_if(negate, lies_in(first, {low, sum(), true, true}));
    }
    if (accept("in")) return negated_if(negate, membership(first));
    if (accept("like")) return negated_if(negate, Expr::call(kLike, {first, sum()}));
    if (negate) fail_here("Expected `between`, `in` or `like`.");
    return first;
  }

  Expr comparisons(Expr first) {
    std::vector<Expr> parts;
    while (const std::optional<Op> op = operator_here()) {
      ++next_;
      const Expr second = sum();
      parts.push_back(Expr::compare(std::exchange(first, second), *op, second));
    }
    return Expr::all_of(parts);
  }

  Expr overlap_with(const Expr& first) {
    const Expr second = sum();
    const std::optional<IntervalExpr> a = as_interval(first), b = as_interval(second);
    return a && b ? intervals_overlap(*a, *b) : Expr::call(kOverlaps, {first, second});
  }

  Expr membership(const Expr& value) {
    const size_t at = token().at;
    if (!is("(") && !is("[")) return Expr::call(kIn, {value, sum()});
    const Expr members = brackets();
    if (members.is_call(kTuple)) return Expr::call(kIn, {value, members});
    if (members.is_call(kClosed) && members.is_constant()) {
      fail_syntax(
          text_, at,
          fmt::format("This could be a range or a list. Write `between {0} and {1}` for the range, or "
                      "`in ({0}, {1})` for the list.",
                      members[0].text(), members[1].text()));
    }
    return lies_in(value, as_interval(members).value());
  }

  Expr sum() {
    Expr result = product();
    while (is(kAdd) || is(kSubtract)) {
      const std::string& sign = tokens_[next_++].text;
      result = Expr::call(sign, {result, product()});
    }
    return result;
  }

  Expr product() {
    Expr result = factor();
    while (is(kMultiply) || is(kDivide)) {
      const std::string& sign = tokens_[next_++].text;
      result = Expr::call(sign, {result, factor()});
    }
    return result;
  }

  Expr factor() {
    if (accept("+")) return nested(&Parser::factor);
    if (accept("-")) return negative(nested(&Parser::factor));
    if (is("(") || is("[")) {
      const Expr inside = brackets();
      return inside.is_call(kTuple) && inside.arguments().size() == 1 ? inside[0] : inside;
    }
    if (token().form == Form::number) return number();
    if (token().form == Form::string) return Expr::literal({Literal::Form::text, tokens_[next_++].text});
    if (token().form == Form::parameter) return parameter();
    if (!is_name() || is_reserved()) fail_here(advice_on_sign("Expected a column or a constant."));
    if (is(".", 1)) return column();
    if (token().form == Form::word && is("(", 1)) return call();
    if (is("true") || is("false")) return Expr::boolean(lowercase(tokens_[next_++].text) == "true");
    if (accept("null")) return Expr::literal({Literal::Form::null});
    if (accept("inf") || (!bare_side_ && accept("infinity")))
      return Expr::literal({Literal::Form::infinity, "inf"});
    return bare_name();
  }

  static Expr negative(const Expr& operand) {
    using enum Literal::Form;
    const Literal* literal = operand.as_literal();
    if (!literal || literal->form == null || literal->form == boolean || literal->form == text)
      return Expr::call(kNegate, {operand});
    return Expr::literal({literal->form, literal->text, !literal->negative, literal->unit});
  }

  // A tuple of any length, or an interval.
  Expr brackets() {
    const size_t at = token().at;
    std::string name = tokens_[next_++].text;
    std::vector<Expr> items{expression()};
    while (accept(",")) items.push_back(expression());
    name += is("]") ? "]" : ")";
    expect(name.substr(1));
    if (name != kTuple && items.size() != 2)
      fail_syntax(text_, at, "An interval has two ends, as in [r.start, r.end). Write a list as (1, 2, 3).");
    return Expr::call(name, std::move(items));
  }

  // A duration in several units, such as 1h30m, is the sum of its parts.
  Expr number() {
    const auto part = [&] {
      const Token& number = tokens_[next_++];
      Literal::Form form = Literal::Form::duration;
      if (number.unit.empty())
        form = std::ranges::all_of(number.text, is_digit) ? Literal::Form::integer : Literal::Form::fraction;
      return Expr::literal({form, number.text, false, number.unit});
    };
    Expr result = part();
    while (token().continues_duration) result = Expr::call(kAdd, {result, part()});
    return result;
  }

  Expr parameter() {
    const std::string& name = tokens_[next_++].text;
    const auto found = parameters_.find(name);
    if (found != parameters_.end()) {
      const Parameter& value = found->second;
      return value.literal ? Expr::literal(*value.literal) : Expr::parameter(name, value);
    }
    std::vector<std::string> given;
    for (const auto& [other, value] : parameters_) given.push_back(other);
    fail(ErrorKind::value, "parameter-missing",
         "${0} has no value. Give one in `params` (--param {0}=VALUE).{1}", name,
         given.empty() ? "" : suggestion(name, given));
  }

  Expr column() {
    const bool left = is("l") || is("left");
    if (!left && !is("r") && !is("right")) {
      fail_here(bare_side_ ? "Put a name with a dot in double quotes, as in \"p.value\"."
                           : "Expected a column: l.name for the left table, r.name for the right.");
    }
    next_ += 2;
    if (!is_name()) fail_here("Expected a column's name. Quote an unusual one: l.\"unit price\".");
    return Expr::column(left ? Side::left : Side::right, tokens_[next_++].text);
  }

  Expr bare_name() {
    const Token& name = tokens_[next_++];
    Expr node = Expr::column(bare_side_.value_or(Side::left), name.text);
    if (!bare_side_) stray_names_.push_back({node, name.at});
    return node;
  }

  Expr call() {
    const std::string name = lowercase(token().text);
    next_ += 2;
    Expr result = Expr::call(name, is(")") ? std::vector<Expr>() : arguments());
    expect(")");
    if (!is("filter") || !is("(", 1)) return result;
    next_ += 2;
    expect("where");
    result = Expr::call(kFilter, {result, expression()});
    expect(")");
    return result;
  }

  std::vector<Expr> arguments() {
    if (accept("*")) return {Expr::call(kStar, {})};
    // Before an operator or a comma, `distinct` is a column's name.
    const bool value_follows = token(1).form == Form::symbol ? is("(", 1) : !is_reserved(1);
    const bool distinct = value_follows && accept("distinct");
    std::vector<Expr> result = sorted_values();
    if (distinct) result[0] = Expr::call(kDistinct, {result[0]});
    if (accept("order")) {
      expect("by");
      result.push_back(Expr::call(kOrderBy, sorted_values()));
    }
    return result;
  }

  std::vector<Expr> sorted_values() {
    std::vector<Expr> values;
    do {
      Expr value = expression();
      if (accept("asc")) {
        value = Expr::call(kAscending, {value});
      } else if (accept("desc")) {
        value = Expr::call(kDescending, {value});
      }
      values.push_back(std::move(value));
    } while (accept(","));
    return values;
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::optional<Side> bare_side_;
  const Parameters& parameters_;
  std::vector<StrayName> stray_names_;
  size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace

Expr parse_expression(std::string_view text, const ParseOptions& options) {
  Parser parser(text, options.bare_side, options.parameters);
  Expr result = parser.whole_text();
  parser.refuse_stray_names();
  return result;
}

Expr parse_row_filter(std::string_view text, const Parameters& parameters) {
  return parse_expression(text, {Side::left, parameters}).with_columns([](const ColumnRef& column) {
    return ColumnRef{Side::left, column.name};
  });
}

Conjuncts parse_conjuncts(std::string_view text, const Parameters& parameters) {
  Parser parser(text, std::nullopt, parameters);
  Conjuncts result;
  for (const Expr& part : parser.whole_text().conjuncts()) {
    if (parser.take_stray_name(part)) {
      result.names.push_back(part.as_column()->name);
    } else {
      result.conditions.push_back(part);
    }
  }
  parser.refuse_stray_names();
  return result;
}

}  // namespace condjoin
