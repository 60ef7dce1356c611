// conditions := condition ("and" condition)*
// condition  := "(" conditions ")" | name | "abs(" operand ")" op literal | interval "overlaps" interval
//             | operand "between" operand "and" operand | operand (op operand)+
// operand    := "(" operand ")" or term, then any number of ("+" | "-") term
// term       := column | literal | "coalesce(" column "," literal ")"
#include <algorithm>

#include "base/error.hpp"
#include "expr/condition.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

constexpr int kMaxNesting = 32;
using Form = Token::Form;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  void conditions(Conditions& into, int depth = 0) {
    do {
      condition(into, depth);
    } while (accept("and"));
    if (is("or") || is("|") || is("||"))
      fail_here("`or` is not supported. Run one join for each alternative, and combine the results.");
    if (depth == 0) expect_end("Expected `and` or the end of the conditions.");
  }

  Keep ranking(Keep::Rule rule) {
    Keep keep{rule};
    ++next_;
    expect("(");
    const ColumnRef first = column();
    const std::optional<ColumnRef> second =
        rule == Keep::Rule::nearest ? (expect(","), std::optional(column())) : std::nullopt;
    if (second ? second->side == first.side : first.side == Side::left) {
      fail_here(second ? "nearest takes a left and a right column, as in nearest(l.t, r.t)."
                       : "Matches are ranked by a right column, as in largest(r.t).");
    }
    (first.side == Side::left ? keep.left_column : keep.right_column) = first.name;
    if (second) (second->side == Side::left ? keep.left_column : keep.right_column) = second->name;
    expect(")");
    expect_end("Expected the end of the text.");
    return keep;
  }

 private:
  struct Interval {
    bool start_counts;
    Operand start, end;
    bool end_counts;
  };

  const Token& token(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool is(std::string_view text, size_t ahead = 0) const {
    return (token(ahead).form == Form::word || token(ahead).form == Form::symbol) &&
           lowercase(token(ahead).text) == text;
  }
  bool is_name(size_t ahead = 0) const {
    return token(ahead).form == Form::word || token(ahead).form == Form::quoted_name;
  }
  bool accept(std::string_view text) { return is(text) && ++next_; }
  [[noreturn]] void fail_here(std::string_view cause) const { fail_syntax(text_, token().at, cause); }
  void expect(std::string_view text) {
    if (!accept(text)) fail_here(fmt::format("Expected `{}`.", text));
  }
  void expect_end(std::string_view cause) const {
    if (token().form != Form::end) fail_here(cause);
  }
  std::optional<Op> operator_at(size_t ahead) const {
    return token(ahead).form == Form::symbol ? parse_operator(token(ahead).text) : std::nullopt;
  }

  enum class Bracketed { conditions, interval, operand };

  // What the parenthesis at the current token opens.
  Bracketed look_inside() const {
    bool has_comma = false;
    for (size_t ahead = 1, depth = 1; depth > 0 && token(ahead).form != Form::end; ++ahead) {
      if (operator_at(ahead) || ((is("between", ahead) || is("overlaps", ahead)) && !is(".", ahead - 1)))
        return Bracketed::conditions;
      has_comma |= depth == 1 && is(",", ahead);
      depth += (is("(", ahead) || is("[", ahead)) - (is(")", ahead) || is("]", ahead));
    }
    return has_comma ? Bracketed::interval : Bracketed::operand;
  }

  void condition(Conditions& into, int depth) {
    if (depth > kMaxNesting) fail_here("These parentheses are nested too deeply.");
    const size_t start = token().at;
    const auto add = [&](Condition found) {
      if (!found.a.side() && !found.b.side()) fail_syntax(text_, start, "This condition names no column.");
      into.on.push_back(std::move(found));
    };
    const Bracketed inside = is("(") ? look_inside() : is("[") ? Bracketed::interval : Bracketed::operand;
    if (inside == Bracketed::conditions) {
      ++next_;
      conditions(into, depth + 1);
      expect(")");
    } else if (inside == Bracketed::interval) {
      const Interval first = interval();
      expect("overlaps");
      const Interval second = interval();
      add({first.start, first.start_counts && second.end_counts ? Op::le : Op::lt, second.end});
      add({second.start, second.start_counts && first.end_counts ? Op::le : Op::lt, first.end});
    } else if (is_name() && (token(1).form == Form::end || is("and", 1) || is("or", 1) || is(")", 1))) {
      into.by.emplace_back(token().text, token().text);
      ++next_;
    } else if (is("abs") && is("(", 1)) {
      Condition found = difference();
      found.op = band_operator(Op::lt, Op::le);
      found.band = band_limit();
      add(std::move(found));
    } else if (token().form == Form::number && operator_at(1) && is("abs", 2)) {
      const Literal limit = band_limit();
      const Op op = mirrored(band_operator(Op::gt, Op::ge));
      Condition found = difference();
      add({std::move(found.a), op, std::move(found.b), limit});
    } else {
      comparisons(add);
    }
  }

  template <class Add>
  void comparisons(const Add& add) {
    Operand first = operand();
    if (accept("between")) {
      add({first, Op::ge, operand()});
      expect("and");
      return add({first, Op::le, operand()});
    }
    if (!operator_at(0)) fail_here("Expected a comparison: ==, !=, <, <=, >, >= or between.");
    while (const std::optional<Op> op = operator_at(0)) {
      ++next_;
      const Operand second = operand();
      add({std::exchange(first, second), *op, second});
    }
  }

  Interval interval() {
    Interval result{.start_counts = is("[")};
    if (!accept("[") && !accept("(")) fail_here("Expected an interval, such as [r.start, r.end).");
    result.start = operand();
    expect(",");
    result.end = operand();
    result.end_counts = is("]");
    if (!accept("]") && !accept(")")) fail_here("Expected `]` or `)`.");
    return result;
  }

  // abs(a - b), where b is one term or a sum in parentheses.
  Condition difference() {
    expect("abs");
    expect("(");
    Condition result{.a = first_terms(0)};
    while (true) {
      const size_t at = token().at;
      const bool subtracted = accept("-");
      if (!subtracted && !accept("+")) fail_here("abs takes a difference, as in abs(l.x - r.y) <= 5.");
      result.b = first_terms(0);
      if (subtracted && accept(")")) return result;
      if (result.b.terms.size() > 1)
        fail_syntax(text_, at, "Only the last part of this difference may be in parentheses.");
      append(result.a, result.b.terms[0], subtracted, at);
    }
  }

  Op band_operator(Op strict, Op inclusive) {
    const std::optional<Op> op = operator_at(0);
    if (op != strict && op != inclusive) fail_here("A band sets an upper limit, as in abs(l.x - r.y) <= 5.");
    ++next_;
    return op == strict ? strict : inclusive;
  }

  Literal band_limit() {
    if (is(".", 1) || token().form == Form::string) {
      fail_here(
          "A band's limit is a number or a duration. For a column, write r.y between l.x - l.limit and l.x + "
          "l.limit.");
    }
    return literal();
  }

  Operand first_terms(int depth) {
    if (depth > kMaxNesting) fail_here("These parentheses are nested too deeply.");
    if (!accept("(")) return {{term()}};
    Operand inner = operand(depth + 1);
    expect(")");
    return inner;
  }

  Operand operand(int depth = 0) {
    Operand result = first_terms(depth);
    while (is("+") || is("-")) {
      const bool subtracted = is("-");
      const size_t at = tokens_[++next_].at;
      append(result, term(), subtracted, at);
    }
    if (is("*") || is("/") || is("%"))
      fail_here("Only + and - are supported. Compute this value as a column first.");
    return result;
  }

  void append(Operand& sum, Term term, bool subtracted, size_t at) const {
    if (term.column && sum.side() && sum.side() != term.column->side) {
      fail_syntax(
          text_, at,
          "A sum takes columns of one table. Move this column across the comparison, as in l.a < r.b + 5.");
    }
    term.subtracted ^= subtracted;
    sum.terms.push_back(std::move(term));
  }

  Term term() {
    const bool negated = is("-") && (is(".", 2) || is("coalesce", 1));
    next_ += negated;
    if (is("coalesce") && is("(", 1)) {
      next_ += 2;
      Term result{.column = column(), .subtracted = negated};
      expect(",");
      result.literal = literal();
      expect(")");
      return result;
    }
    if (is_name() && is(".", 1)) return {.column = column(), .subtracted = negated};
    return {.literal = literal()};
  }

  ColumnRef column() {
    const bool left = is("l") || is("left");
    if (!(left || is("r") || is("right")) || !is(".", 1))
      fail_here("Expected a column: l.name for the left table, r.name for the right.");
    next_ += 2;
    if (!is_name()) fail_here("Expected a column's name. Quote an unusual one: l.\"unit price\".");
    return {left ? Side::left : Side::right, tokens_[next_++].text};
  }

  Literal literal() {
    if (token().form == Form::string) return {Literal::Form::text, tokens_[next_++].text};
    if (accept("true")) return {Literal::Form::integer, "1"};
    if (accept("false")) return {Literal::Form::integer, "0"};
    const bool negative = accept("-");
    if (!negative) accept("+");
    if (accept("inf") || accept("infinity")) return {Literal::Form::infinity, "inf", negative};
    if (token().form != Form::number) {
      fail_here(is_name() && !is(".", 1)
                    ? "Write a column as l.name or r.name, and a string in single quotes."
                    : "Expected a column or a constant.");
    }
    const Token& number = tokens_[next_++];
    const bool whole = std::ranges::all_of(number.text, is_digit);
    const auto form = number.unit_ns ? Literal::Form::duration
                      : whole        ? Literal::Form::integer
                                     : Literal::Form::fraction;
    return {form, number.text, negative, number.unit_ns};
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace

void parse_conditions(std::string_view text, Conditions& into) { Parser(text).conditions(into); }

Keep parse_keep(std::string_view text) {
  static const std::vector<std::string> kRules{"all",      "any",     "first",  "last",
                                               "smallest", "largest", "nearest"};
  std::string_view name = text.substr(0, text.find('('));
  while (name.ends_with(' ')) name.remove_suffix(1);
  const auto rule = static_cast<Keep::Rule>(choose_option("keep", name, kRules));
  if (rule >= Keep::Rule::smallest) return Parser(text).ranking(rule);
  if (text.find('(') != std::string_view::npos) fail_syntax(text, name.size(), "This keep takes no column.");
  return {rule};
}

}  // namespace condjoin
