// Evaluates an expression of both sides at pairs of rows.
//
// Each largest part that reads one side is computed once for each row of that side, and stored. A block of
// pairs then gathers from the stores, and computes only what needs both rows.
#pragma once

#include "base/once.hpp"
#include "expr/values.hpp"

namespace condjoin {

// The stored parts of one table, by their signature. The right table's can serve every left batch.
using StoredParts = OnceMap<std::string, Values>;

class PairValues {
 public:
  // Reads all rows of the one-sided parts, in parallel. `right_parts` may be null.
  explicit PairValues(const Values& values, StoredParts* right_parts = nullptr);
  PairValues(const Expr& expr, const Table& left, const Table& right);

  // The same values, to be read with RowBlock{.count, .left, .right}. A row may be kNoRow, in which every
  // column of that side is null.
  const Values& values() const { return values_; }

  // The values at all these pairs. It throws as `evaluate` does.
  Column column_at(std::span<const Row> left_rows, std::span<const Row> right_rows) const;

 private:
  Values values_;
};

}  // namespace condjoin
