#include "keys/comparison.hpp"

#include "base/error.hpp"
#include "kernels/dictionary.hpp"
#include "keys/constants.hpp"
#include "keys/float_order.hpp"
#include "keys/row_test.hpp"
#include "keys/typing.hpp"

namespace condjoin {
namespace {

ResolvedOperand resolve(const Operand& operand, Side side, const Table& table) {
  ResolvedOperand resolved{.operand = operand, .rows = table.rows, .text = operand.text};
  for (const Term& term : operand.terms) {
    resolved.columns.push_back(term.column ? std::optional(table.column(term.column->name, table_name(side)))
                                           : std::nullopt);
  }
  return resolved;
}

bool is_ordered_categorical(const ResolvedOperand& resolved) {
  return std::ranges::any_of(
      resolved.columns, [](const auto& column) { return column && column->type().is_ordered_dictionary(); });
}

Literal category_code(const Literal& literal, const Column& categorical) {
  const Column labels = labels_of(categorical);
  const Expr equal = Expr::compare(Expr::column(Side::left, labels.name), Op::eq, Expr::literal(literal));
  const Buffer<uint8_t> holds = test_rows({.on = {equal}}, {{labels}, labels.size()});
  const auto code = std::ranges::find(holds, 1) - holds.begin();
  if (code == std::ssize(holds) && categorical.size() > 0) {
    fail(ErrorKind::type, "types-incomparable",
         "{} is not a category of the ordered column '{}', so it has no place in its order.", equal[1].text(),
         labels.name);
  }
  return {Literal::Form::integer, std::to_string(code)};
}

// Replaces the column by its codes, and a constant by its code in `categorical`.
void use_codes(ResolvedOperand& resolved, const Column& categorical) {
  Term& term = resolved.operand.terms[0];
  std::optional<Column>& column = resolved.columns[0];
  bool fits = resolved.columns.size() == 1 && !term.subtracted;
  if (fits && resolved.has_typed_column()) {
    column = column->type().is_ordered_dictionary() ? std::optional(unify_labels(*column)) : std::nullopt;
    // A table without rows may not carry its categories.
    fits = column && (column->size() == 0 || categorical.size() == 0 || same_labels(*column, categorical));
    if (fits) column = column->with_data(make_type(column->type().format), column->chunks());
  }
  if (!fits) {
    fail(ErrorKind::type, "types-incomparable",
         "'{}' is an ordered categorical, so it can be ordered only against the same categories in the same "
         "order, and {} is not that. "
         "Give both columns one categorical type, or cast both to their values.",
         categorical.name, resolved.text);
  }
  if (term.literal && term.literal->form != Literal::Form::infinity)
    term.literal = category_code(*term.literal, categorical);
  resolved.by_category = true;
}

void order_by_category(ResolvedOperand& a, ResolvedOperand& b) {
  ResolvedOperand* owner = is_ordered_categorical(a) ? &a : is_ordered_categorical(b) ? &b : nullptr;
  if (!owner || owner->columns.size() > 1) return;
  const Column categorical = unify_labels(*owner->columns[0]);
  use_codes(a, categorical);
  use_codes(b, categorical);
}

// The operand with a column comes first, since it says what the other's constants mean.
std::pair<Values, Values> bind_pair(const ResolvedOperand& a, const ResolvedOperand& b, bool as_real) {
  const bool a_first = a.has_typed_column() || (!b.has_typed_column() && a.operand.terms[0].literal);
  Values first = bind_values(a_first ? a : b, nullptr, as_real);
  Values second = bind_values(a_first ? b : a, &first, as_real);
  if (first.family == Family::any && second.domain == Domain::text)
    first = bind_values(a_first ? a : b, &second);
  if (!a_first) std::swap(first, second);
  require_comparable(first, second);
  return {std::move(first), std::move(second)};
}

// The largest double that passes as a difference, once it is rounded to the operands' float type.
double float_band(const Literal& literal, const Fallback& limit, Op op, int precision) {
  const double largest =
      limit.state != kFinite ? (limit.state == kLowest ? -1 : INFINITY) : static_cast<double>(limit.number);
  const double rounded =
      literal.form == Literal::Form::fraction ? round_to_precision(largest, precision) : largest;
  const auto passes = [&](double difference) {
    const double size = round_to_precision(difference, precision);
    return op == Op::lt ? size < rounded : size <= rounded;
  };
  return passes(0) ? float_of(last_passing(ordinal_of(rounded), passes)) : -1;
}

void bind_band(const Condition& condition, const ResolvedOperand& subject, const ResolvedOperand& bound,
               Comparison base, std::vector<Comparison>& out) {
  auto [a, b] = bind_pair(subject, bound, false);
  const Constant limit = evaluate(*condition.band, Family::any);
  const Family family = a.family == Family::any ? b.family : a.family;
  const Family needed = family == Family::number ? family : Family::duration;
  if (family == Family::text ||
      (family != Family::any && limit.family != Family::any && limit.family != needed)) {
    fail(ErrorKind::type, "types-incomparable",
         "In {}, numbers need a plain number as the limit, and times a duration such as 5s.", base.text);
  }
  // An infinite limit asks only whether the difference has a value, which rounding cannot change.
  if (a.domain == Domain::real || b.domain == Domain::real || limit.value.state != kFinite) {
    std::tie(a, b) = bind_pair(subject, bound, true);
    base.band = float_band(*condition.band, limit.value, condition.op, std::max(a.precision, b.precision));
    base.op = Op::eq;
    base.subject = std::make_shared<Values>(std::move(a));
    base.bound = std::make_shared<Values>(std::move(b));
    return out.push_back(std::move(base));
  }
  // An infinity is within a finite limit of nothing, itself included.
  for (Summand& summand : b.summands) {
    if (summand.fallback.state != kFinite) summand.fallback.state = kMissing;
  }
  base.subject = std::make_shared<Values>(std::move(a));
  for (const bool lower : {true, false}) {
    auto edge = std::make_shared<Values>(b);
    edge->constant += lower ? -limit.value.number : limit.value.number;
    base.op = lower ? mirrored(condition.op) : condition.op;
    base.bound = std::move(edge);
    out.push_back(base);
  }
}

void bind_condition(const Expr& written, bool nulls_equal, const Table& left, const Table& right,
                    std::vector<Comparison>& out) {
  Condition condition = flat_condition(written);
  Comparison result{.text = written.text()};
  if (!condition.a.side() || (condition.a.side() == Side::left && condition.b.side() == Side::right)) {
    std::swap(condition.a, condition.b);
    std::swap(condition.missing_a_differs, condition.missing_b_differs);
    if (!condition.band) condition.op = mirrored(condition.op);
  }
  const Side subject_side = condition.a.side().value_or(Side::left),
             bound_side = condition.b.side().value_or(subject_side);
  if (subject_side == bound_side) result.only_side = subject_side;
  ResolvedOperand bound = resolve(condition.b, bound_side, bound_side == Side::left ? left : right);
  ResolvedOperand subject = resolve(condition.a, subject_side, subject_side == Side::left ? left : right);
  if (condition.band) return bind_band(condition, subject, bound, std::move(result), out);
  if (is_ordering(condition.op)) order_by_category(subject, bound);
  auto [a, b] = bind_pair(subject, bound, false);
  result.subject = std::make_shared<Values>(std::move(a));
  result.bound = std::make_shared<Values>(std::move(b));
  result.op = condition.op;
  result.missing_matches_missing = nulls_equal && condition.op == Op::eq;
  result.missing_subject_differs = condition.op == Op::ne && condition.missing_a_differs;
  result.missing_bound_differs = condition.op == Op::ne && condition.missing_b_differs;
  out.push_back(std::move(result));
}

}  // namespace

std::vector<Comparison> bind_conditions(const Conditions& conditions, const Table& left, const Table& right) {
  std::vector<Comparison> bound;
  for (const Expr& condition : conditions.all())
    bind_condition(condition, conditions.nulls_equal, left, right, bound);
  return bound;
}

ValuesPtr bind_ranking(const Column& column) {
  ResolvedOperand resolved =
      resolve(flat_operand(Expr::column(Side::right, column.name)), Side::right, {{column}, column.size()});
  if (is_ordered_categorical(resolved)) use_codes(resolved, unify_labels(column));
  return std::make_shared<Values>(bind_values(resolved, nullptr));
}

const std::string& signature_of(const Values& values) { return values.signature; }

}  // namespace condjoin
