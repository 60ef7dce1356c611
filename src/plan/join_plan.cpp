#include "plan/join_plan.hpp"

#include "kernels/gather.hpp"
#include "kernels/named_columns.hpp"

namespace condjoin {

JoinInputs JoinInputs::swapped() const {
  return {conditions.swapped(), right, left, std::make_shared<PreparedRight>(false), finds_candidates};
}

JoinInputs JoinInputs::at_left_rows(std::span<const Row> rows) const {
  return {conditions, take(compared_columns(conditions, Side::left, left), rows), right, prepared,
          finds_candidates};
}

bool equates_columns(const Expr& condition) {
  return condition.comparison() == Op::eq && condition.reads_both() && condition[0].as_column() &&
         condition[1].as_column();
}

Table compared_columns(const Conditions& conditions, Side side, Table table) {
  return only_named(std::move(table), conditions.columns(side));
}

}  // namespace condjoin
