#include "expr/binder.hpp"

#include "base/error.hpp"
#include "expr/arithmetic.hpp"
#include "expr/choice.hpp"
#include "expr/constants.hpp"
#include "expr/evaluate.hpp"
#include "expr/functions.hpp"
#include "expr/geometry.hpp"
#include "expr/interval_column.hpp"
#include "expr/key_set.hpp"
#include "expr/logic.hpp"
#include "expr/real_math.hpp"
#include "expr/tokens.hpp"
#include "expr/typing.hpp"
#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

using namespace syntax;

// The ends of an interval column.
constexpr std::string_view kIntervalStart = "start of";
constexpr std::string_view kIntervalEnd = "end of";

[[noreturn]] void refuse(const Expr& expr, std::string_view why) {
  fail(ErrorKind::value, "condition-syntax", "{} {}", expr.text(), why);
}

bool is_sum(const Expr& expr) { return expr.is_call(kAdd) || expr.is_call(kSubtract); }

// Whether a duration for which matches(literal) holds is a term or a factor of `expr`.
template <class Matches>
bool has_duration(const Expr& expr, const Matches& matches) {
  if (const Literal* literal = expr.as_literal())
    return literal->form == Literal::Form::duration && matches(*literal);
  if (!is_sum(expr) && !expr.is_call(kMultiply) && !expr.is_call(kNegate)) return false;
  return std::ranges::any_of(expr.arguments(), [&](const Expr& part) { return has_duration(part, matches); });
}

// Like 1mo15d: its parts have no sum until they are added to a moment in turn.
bool mixes_months_and_time(const Expr& expr) {
  return expr.is_constant() &&
         has_duration(expr, [](const Literal& literal) { return find_unit(literal.unit)->months > 0; }) &&
         has_duration(expr, [](const Literal& literal) { return find_unit(literal.unit)->months == 0; });
}

// Refuses the unit m in what is added to a date.
void check_minutes(const Values& moment, const Expr& added) {
  if (moment.type->kind != Kind::date) return;
  has_duration(added, [&](const Literal& literal) {
    if (literal.unit != "m") return false;
    fail(ErrorKind::value, "condition-syntax",
         "{0}m is added to the date {1}, where it could be minutes or months. Write {0}min or {0}mo.",
         literal.text, moment.description());
  });
}

Values bind_parameter(const Expr& expr) {
  const Parameter& parameter = *expr.as_parameter();
  if (!parameter.value)
    refuse(expr, fmt::format("is a list, which goes after `in`, as in x in {}.", expr.text()));
  return ops::first_value(ops::column(*parameter.value, Side::left));
}

// A list of nothing but strings as a set, which is quicker than comparing with each.
std::shared_ptr<const KeySet> set_of_strings(std::span<const Expr> members) {
  std::vector<std::string_view> texts;
  for (const Expr& member : members) {
    const Literal* literal = member.as_literal();
    if (!literal || literal->form != Literal::Form::text) return nullptr;
    texts.emplace_back(literal->text);
  }
  return std::make_shared<KeySet>(make_text_column("", make_type("Z"), texts));
}

std::span<const Expr> coordinates_of(const Expr& point) {
  return point.is_call(kTuple) ? std::span(point.arguments()) : std::span(&point, 1);
}

// The arguments that may become the value of a call.
std::span<const Expr> outcomes_of(const Expr& expr) {
  if (expr.is_call("coalesce")) return expr.arguments();
  if (expr.is_call("if") && expr.arguments().size() == 3) return std::span(expr.arguments()).subspan(1);
  return {};
}

Values category_code(const Values& constant, const Column& categorical) {
  const Column labels = labels_of(categorical);
  const RowMask equal =
      rows_passing(ops::compare(ops::column(labels, Side::left), Op::eq, constant), labels.size());
  size_t code = 0;
  while (code < labels.size() && !bit_at(equal.data(), code)) ++code;
  if (code == labels.size() && categorical.size() > 0) {
    fail(ErrorKind::type, "types-incomparable",
         "{} is not a category of the ordered column '{}', so it has no place in its order.",
         constant.description(), categorical.name);
  }
  return ops::exact_constant(code, Family::category);
}

}  // namespace

Values Binder::bind(const Expr& expr) const {
  Values values = bind_part(expr);
  ops::check_moments(values);
  return values;
}

Values Binder::bind_condition(const Expr& expr) const {
  return ops::require_boolean(bind(expr), "A condition");
}

std::vector<Values> Binder::bind_each(std::span<const Expr> parts) const {
  std::vector<Values> bound;
  bound.reserve(parts.size());
  for (const Expr& part : parts) bound.push_back(bind(part));
  return bound;
}

const Column& Binder::column_of(const ColumnRef& column) const {
  return (column.side == Side::left ? left_ : right_).column(column.name, table_name(column.side));
}

// A part of a sum may hold any number of moments.
Values Binder::bind_part(const Expr& expr) const {
  Values values = expr.as_column()      ? ops::column(column_of(*expr.as_column()), expr.as_column()->side)
                  : expr.as_literal()   ? ops::literal(*expr.as_literal())
                  : expr.as_parameter() ? bind_parameter(expr)
                                        : bind_call(expr);
  values.written = expr;
  return values;
}

Values Binder::bind_call(const Expr& call) const {
  const std::string& name = call.name();
  if (call.comparison()) return bind_comparison(call);
  if (const std::optional<Expr> comparisons = spelled_out(call)) return bind(*comparisons);
  if (name == kAnd) return ops::all_of(bind_each(call.arguments()));
  if (name == kOr) return ops::any_of(bind_each(call.arguments()));
  if (name == kNot) return ops::opposite_of(bind(call[0]));
  if (name == kIsNull) return ops::is_missing(bind(call[0]));
  if (name == kNotDistinct) return ops::not_distinct(bind(call[0]), bind(call[1]));
  if (name == kIn) return bind_membership(call[0], call[1]);
  if (name == kAdd && mixes_months_and_time(call[0]) && !call[1].is_constant())
    return bind_sum(bind_part(call[1]), call[0], false);
  if (is_sum(call)) {
    const Values first = bind_part(call[0]);
    if (call[0].is_constant() && !call[1].is_constant() && call[1].as_column())
      check_minutes(bind(call[1]), call[0]);
    return bind_sum(first, call[1], name == kSubtract);
  }
  if (name == kNegate) return ops::negative(bind_part(call[0]));
  if (name == kMultiply) return ops::multiply(bind(call[0]), bind(call[1]));
  if (name == kDivide) return ops::divide(bind(call[0]), bind(call[1]));
  if (name == kMissingDiffers) return bind(call[0]);
  if (name == kIntervalStart || name == kIntervalEnd) {
    const ColumnRef& column = *call[0].as_column();
    return ops::column(interval_ends(column_of(column), name == kIntervalEnd), column.side);
  }
  if (name == kTuple || as_interval(call))
    refuse(call,
           "is not one value. Lists go after `in`, intervals around `overlaps`, and points in distance().");
  for (const std::string_view clause : {kStar, kDistinct, kOrderBy, kFilter, kAscending, kDescending}) {
    if (name == clause) refuse(call, "can only be written in an aggregate or a ranking.");
  }
  return bind_function(call);
}

Values Binder::bind_sum(const Values& first, const Expr& second, bool subtract) const {
  check_minutes(first, second);
  if (is_moment(first.family) && mixes_months_and_time(second)) {
    if (second.is_call(kNegate)) return bind_sum(first, second[0], !subtract);
    if (is_sum(second))
      return bind_sum(bind_sum(first, second[0], subtract), second[1], subtract != second.is_call(kSubtract));
  }
  return ops::add(first, bind_part(second), subtract);
}

Values Binder::bind_comparison(const Expr& comparison) const {
  const Op op = comparison.comparison().value();
  const auto [a, b] = bind_operands(comparison[0], op, comparison[1]);
  if (op == Op::eq && nulls_equal_) return ops::not_distinct(a, b);
  std::vector<Values> ways{ops::compare(a, op, b)};
  if (comparison[0].is_call(kMissingDiffers)) ways.push_back(ops::is_missing(a));
  if (comparison[1].is_call(kMissingDiffers)) ways.push_back(ops::is_missing(b));
  return ways.size() == 1 ? ways[0] : ops::any_of(std::move(ways));
}

std::pair<Values, Values> Binder::bind_operands(const Expr& a, Op op, const Expr& b) const {
  for (const Expr* operand : {&a, &b}) {
    const Column* categorical = is_ordering(op) ? ordered_categorical(*operand) : nullptr;
    if (!categorical) continue;
    const Column unified = unify_labels(*categorical);
    return {bind_by_category(a, unified), bind_by_category(b, unified)};
  }
  std::pair<Values, Values> operands{bind(a), bind(b)};
  ops::make_comparable(operands.first, operands.second);
  return operands;
}

Values Binder::bind_ordered(const Expr& expr) const {
  const Column* categorical = ordered_categorical(expr);
  return categorical ? bind_by_category(expr, unify_labels(*categorical)) : bind(expr);
}

Values Binder::bind_membership(const Expr& value, const Expr& members) const {
  const Values tested = bind(value);
  if (const Parameter* parameter = members.as_parameter()) {
    if (parameter->list) return ops::among(tested, parameter->list);
    return ops::compare(tested, Op::eq, bind(members));
  }
  if (const auto strings = tested.family == Family::text ? set_of_strings(members.arguments()) : nullptr)
    return ops::among(tested, strings, members.text());
  std::vector<Values> equalities;
  for (const Expr& member : members.arguments())
    equalities.push_back(ops::compare(tested, Op::eq, bind(member)));
  return ops::any_of(std::move(equalities));
}

Values Binder::bind_function(const Expr& call) const {
  using Takes = ScalarFunction::Takes;
  const ScalarFunction& function = function_of(call);
  if (function.takes == Takes::points) {
    const size_t size = coordinates_of(call[0]).size();
    if (size != coordinates_of(call[1]).size() || size > kMostCoordinates)
      refuse(call, fmt::format("needs two points with the same number of coordinates, at most {}.",
                               kMostCoordinates));
  }
  std::vector<Values> arguments;
  for (const Expr& argument : call.arguments()) {
    if ((call.is_call("least") || call.is_call("greatest")) && ordered_categorical(argument)) {
      fail(ErrorKind::type, "types-incomparable",
           "{} takes no ordered categorical. Write if(a < b, a, b) for the lesser one.", call.name());
    }
    if (function.takes == Takes::intervals) {
      const IntervalExpr interval = interval_of(argument);
      arguments.push_back(bind(interval.start));
      arguments.push_back(bind(interval.end));
    } else if (function.takes == Takes::points) {
      std::ranges::move(bind_each(coordinates_of(argument)), std::back_inserter(arguments));
    } else {
      arguments.push_back(bind(argument));
    }
    if (function.takes == Takes::numbers)
      arguments.back() = ops::require_number(arguments.back(), call.name());
    if (function.takes == Takes::text)
      arguments.back() = ops::require_text(arguments.back(), function.example.empty() ? "cidr" : call.name());
  }
  return function.bind(arguments);
}

std::optional<Expr> Binder::spelled_out(const Expr& test) const {
  if (test.is_call(kOverlaps)) return intervals_overlap(interval_of(test[0]), interval_of(test[1]));
  if (!test.is_call(kIn) || test[1].is_call(kTuple) || test[1].as_parameter()) return std::nullopt;
  if (test[1].as_column()) return lies_in(test[0], interval_of(test[1]));
  if (!test[1].is_call("cidr"))
    refuse(
        test[1],
        "cannot follow `in`. Write a list such as (1, 2) or $list, an interval such as [a, b), or cidr(x).");
  function_of(test[1]);
  return lies_in(
      test[0], {Expr::call(kFirstAddress, {test[1][0]}), Expr::call(kLastAddress, {test[1][0]}), true, true});
}

IntervalExpr Binder::interval_of(const Expr& expr) const {
  if (std::optional<IntervalExpr> written = as_interval(expr)) return std::move(*written);
  const std::optional<IntervalKind> kind =
      expr.as_column() ? interval_kind(column_of(*expr.as_column()).type()) : std::nullopt;
  if (!kind) {
    fail(ErrorKind::type, "types-incomparable",
         "{} is not an interval. Write one as [r.start, r.end), or name a column of pandas intervals.",
         expr.text());
  }
  return {Expr::call(kIntervalStart, {expr}), Expr::call(kIntervalEnd, {expr}), kind->start_counts,
          kind->end_counts};
}

const Column* Binder::ordered_categorical(const Expr& expr) const {
  if (expr.as_column()) {
    const Column& column = column_of(*expr.as_column());
    return column.type().is_ordered_dictionary() ? &column : nullptr;
  }
  for (const Expr& outcome : outcomes_of(expr)) {
    if (const Column* found = ordered_categorical(outcome)) return found;
  }
  return nullptr;
}

// Columns become their codes, and constants their codes in `categorical`.
Values Binder::bind_by_category(const Expr& expr, const Column& categorical) const {
  if (!outcomes_of(expr).empty()) {
    std::vector<Values> outcomes;
    for (const Expr& outcome : outcomes_of(expr)) outcomes.push_back(bind_by_category(outcome, categorical));
    if (expr.is_call("if")) return ops::choose(bind(expr[0]), outcomes[0], outcomes[1]);
    return ops::coalesce(std::move(outcomes));
  }
  Values values = bind(expr);
  if (values.family == Family::any) return values;
  if (values.is_constant()) return category_code(values, categorical);
  if (const Column* column = ordered_categorical(expr)) {
    const Column unified = unify_labels(*column);
    // A table without rows may not carry its categories.
    if (unified.size() == 0 || categorical.size() == 0 || same_labels(unified, categorical)) {
      values = ops::column(unified.with_data(make_type(unified.type().format), unified.chunks()),
                           expr.as_column()->side);
      values.family = Family::category;
      values.signature = "codes of " + values.signature;
      values.written = expr;
      return values;
    }
  }
  fail(ErrorKind::type, "types-incomparable",
       "'{}' is an ordered categorical, so it can be ordered only against the same categories in the same "
       "order, and {} is not that. Give both columns one categorical type, or cast both to their values.",
       categorical.name, expr.text());
}

Values bind_column(const Column& column, bool as_real) {
  const Values values = ops::column(column, Side::left);
  return as_real && values.domain == Domain::exact ? ops::to_real(values) : values;
}

}  // namespace condjoin
