#include "plan/join_plan.hpp"

#include "kernels/gather.hpp"

namespace condjoin {

JoinInputs JoinInputs::swapped() const {
  return {conditions.swapped(), right, left, std::make_shared<PreparedRight>(false), finds_candidates};
}

JoinInputs JoinInputs::at_left_rows(std::span<const Row> rows) const {
  return {conditions, take(compared_columns(conditions, Side::left, left), rows), right, prepared,
          finds_candidates};
}

Table compared_columns(const Conditions& conditions, Side side, Table table) {
  const std::vector<std::string> names = conditions.columns(side);
  std::erase_if(table.columns,
                [&](const Column& column) { return std::ranges::count(names, column.name) == 0; });
  return table;
}

}  // namespace condjoin
