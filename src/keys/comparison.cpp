#include "keys/comparison.hpp"

#include "expr/binder.hpp"
#include "expr/text_functions.hpp"
#include "expr/typing.hpp"
#include "keys/bounds.hpp"

namespace condjoin {
namespace {

using namespace syntax;

bool are_on_opposite_sides(const Expr& a, const Expr& b) {
  return !a.reads_both() && !b.reads_both() && !a.is_constant() && !b.is_constant() &&
         a.reads(Side::left) != b.reads(Side::left);
}

// Takes the parts of an `and` one at a time. Each gives the comparisons that it implies, and joins the
// residual unless they say all that it does.
class Splitter {
 public:
  Splitter(const Conditions& conditions, const Table& left, const Table& right)
      : binder_(left, right, conditions.nulls_equal), nulls_equal_(conditions.nulls_equal) {}

  void add(const Expr& condition) {
    if (const std::optional<Expr> comparisons = binder_.spelled_out(condition)) {
      for (const Expr& part : comparisons->conjuncts()) add(part);
      return;
    }
    Bounds bounds = bounds_of(condition);
    const size_t across =
        std::ranges::count_if(bounds.comparisons, [](const Comparison& each) { return !each.only_side; });
    if (across_ + across > kMaxComparisons) bounds = {.exact = false};
    across_ += across;
    const std::string text = condition.text();
    for (Comparison& comparison : bounds.comparisons) {
      comparison.text = text;
      split.comparisons.push_back(std::move(comparison));
    }
    if (!bounds.exact) split.residual.push_back(condition);
  }

  SplitConditions split;

 private:
  Bounds bounds_of(const Expr& condition) const {
    if (!condition.reads_both()) return {{one_sided(binder_.bind_condition(condition))}};
    if (condition.comparison() || condition.is_call(kNotDistinct)) return bounds_of_comparison(condition);
    binder_.bind_condition(condition);  // only for its errors
    if (condition.is_call("starts_with") && are_on_opposite_sides(condition[0], condition[1]))
      return bounds_of_prefix(condition);
    return {.exact = false};
  }

  Bounds bounds_of_comparison(const Expr& comparison) const {
    const Op op = comparison.comparison().value_or(Op::eq);
    const bool missing_matches = comparison.is_call(kNotDistinct) || (op == Op::eq && nulls_equal_);
    const auto [a, b] = binder_.bind_operands(comparison[0], op, comparison[1]);
    if (!are_on_opposite_sides(comparison[0], comparison[1])) {
      if (missing_matches && !a.is_finite_constant() && !b.is_finite_constant()) return {.exact = false};
      return find_bounds(a, op, b);
    }
    Comparison across = across_sides(a, op, b);
    across.missing_matches_missing = missing_matches;
    across.missing_subject_differs = comparison[a.reads_right ? 0 : 1].is_call(kMissingDiffers);
    across.missing_bound_differs = comparison[a.reads_right ? 1 : 0].is_call(kMissingDiffers);
    return {{std::move(across)}};
  }

  // The texts with one prefix are neighbours in the order of bytes.
  Bounds bounds_of_prefix(const Expr& test) const {
    const Values text = ops::adapted(binder_.bind(test[0]), Family::text);
    const Values prefix = ops::adapted(binder_.bind(test[1]), Family::text);
    return {{across_sides(text, Op::ge, prefix), across_sides(text, Op::lt, ops::end_of_prefix(prefix))},
            !text.may_be_lowest && !prefix.may_be_lowest};
  }

  Binder binder_;
  bool nulls_equal_;
  size_t across_ = 0;
};

// `not condition`, by De Morgan's laws. They hold where a comparison with a missing value is unknown, too.
Expr negation_of(const Expr& condition, bool nulls_equal) {
  if (condition.is_call(kNot)) return condition[0];
  if (condition.is_call(kAnd) || condition.is_call(kOr)) {
    std::vector<Expr> parts;
    for (const Expr& part : condition.arguments()) parts.push_back(negation_of(part, nulls_equal));
    return condition.is_call(kAnd) ? Expr::any_of(parts) : Expr::all_of(parts);
  }
  // Where missing equals missing, `==` and `!=` are no longer opposites.
  const std::optional<Op> op = condition.comparison();
  if (op && (is_ordering(*op) || !nulls_equal))
    return Expr::compare(condition[0], negated(*op), condition[1]);
  return Expr::call(kNot, {condition});
}

}  // namespace

Expr normalized(const Expr& condition, bool nulls_equal) {
  if (!condition.reads_both()) return condition;
  const bool is_list = condition.is_call(kIn) && condition[1].is_call(kTuple);
  if (is_list && !nulls_equal) {
    std::vector<Expr> equalities;
    for (const Expr& member : condition[1].arguments())
      equalities.push_back(Expr::compare(condition[0], Op::eq, member));
    return Expr::any_of(equalities);
  }
  if (condition.is_call(kNot)) return negation_of(normalized(condition[0], nulls_equal), nulls_equal);
  if (!condition.is_call(kAnd) && !condition.is_call(kOr)) return condition;
  std::vector<Expr> parts;
  for (const Expr& part : condition.arguments()) parts.push_back(normalized(part, nulls_equal));
  return condition.is_call(kAnd) ? Expr::all_of(parts) : Expr::any_of(parts);
}

SplitConditions split_conditions(const Conditions& conditions, const Table& left, const Table& right) {
  Splitter splitter(conditions, left, right);
  for (const Expr& condition : conditions.all()) {
    for (const Expr& part : normalized(condition, conditions.nulls_equal).conjuncts()) splitter.add(part);
  }
  return std::move(splitter.split);
}

std::vector<Comparison> bind_conditions(const Conditions& conditions, const Table& left, const Table& right) {
  return split_conditions(conditions, left, right).comparisons;
}

bool is_plain_comparison(const Expr& condition) {
  return !condition.reads_both() ||
         (condition.comparison() && are_on_opposite_sides(condition[0], condition[1]));
}

ValuesPtr bind_ranking(const Column& column) {
  const Table none, table{{column}, column.size()};
  return share(Binder(none, table).bind_ordered(Expr::column(Side::right, column.name)));
}

const std::string& signature_of(const Values& values) { return values.signature; }

}  // namespace condjoin
