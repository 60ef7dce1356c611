#include "plan/skipping.hpp"

#include <algorithm>
#include <optional>

#include "keys/key_kernels.hpp"

namespace condjoin {
namespace {

// Whether the kept matches stay the same when other rows are left out. Other rules may go by the rows'
// numbers, or by the plan.
bool picks_by_value_or_order(const Keep& keep) {
  using enum Keep::Rule;
  constexpr Keep::Rule kRules[] = {all, first, last, smallest, largest, nearest};
  return std::ranges::count(kRules, keep.rule) > 0;
}

// `column op limit`, where the limit reads no left column.
struct Limit {
  Op op;
  Expr value;
};

std::optional<Limit> limit_on(std::string_view column, const Expr& condition) {
  const std::optional<Op> op = condition.comparison();
  if (!op || op == Op::ne) return std::nullopt;
  const auto is_column = [&](const Expr& operand) {
    const ColumnRef* found = operand.as_column();
    return found && found->side == Side::left && found->name == column;
  };
  if (is_column(condition[0]) && !condition[1].reads(Side::left)) return Limit{*op, condition[1]};
  if (is_column(condition[1]) && !condition[0].reads(Side::left)) return Limit{mirrored(*op), condition[0]};
  return std::nullopt;
}

// Ordered categories do not compare by their bytes, as ranges do.
bool reads_ordered_labels(const Expr& value, const Table& right) {
  return std::ranges::any_of(value.columns(Side::right), [&](const std::string& name) {
    return right.column(name, "the other table").type().is_ordered_dictionary();
  });
}

}  // namespace

bool ignores_unmatched_rows(const JoinRequest& request, Side side) {
  if (request.keeps_unmatched(side) || (side == Side::left && request.how == How::anti)) return false;
  // The errors of `validate` name rows of both sides, and those of aggregates name left rows.
  const bool shows_row_numbers = request.options.positions || request.validate != Validate::many_to_many ||
                                 (side == Side::left && !request.aggregates.empty());
  return !shows_row_numbers && picks_by_value_or_order(request.keep);
}

Conditions conditions_on_range(const Conditions& conditions, Side side, std::string_view column,
                               const Table& other) {
  const Expr least = Expr::column(Side::left, "least");
  const Expr greatest = Expr::column(Side::left, "greatest");
  Conditions result;
  for (const Expr& condition : conditions.all()) {
    const std::optional<Limit> limit = limit_on(column, side == Side::left ? condition : condition.swapped());
    if (!limit || reads_ordered_labels(limit->value, other)) continue;
    if (limit->op != Op::eq) {
      const bool from_above = bounds_from_above(limit->op);
      result.on.push_back(Expr::compare(from_above ? least : greatest, limit->op, limit->value));
    } else if (!conditions.nulls_equal) {  // a range says nothing of missing values
      result.on.push_back(Expr::compare(least, Op::le, limit->value));
      result.on.push_back(Expr::compare(greatest, Op::ge, limit->value));
    }
  }
  return result;
}

}  // namespace condjoin
