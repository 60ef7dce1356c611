// Binds a tree to the columns of two tables: finds each name, checks each type, and builds the nodes that
// compute it. It reads no rows, except for the labels of dictionaries.
#pragma once

#include "expr/values.hpp"

namespace condjoin {

class Binder {
 public:
  // With `nulls_equal`, `==` is `is not distinct from`.
  // The bound trees hold their columns, so they may outlive the tables.
  Binder(const Table& left, const Table& right, bool nulls_equal = false)
      : left_(left), right_(right), nulls_equal_(nulls_equal) {}

  // These throw every error about names, functions and types.
  Values bind(const Expr& expr) const;
  Values bind_condition(const Expr& expr) const;

  // The two operands of a comparison, with their constants read and their types checked. An ordered
  // categorical is ordered by its codes.
  std::pair<Values, Values> bind_operands(const Expr& a, Op op, const Expr& b) const;

  // Values to be ordered among themselves: an ordered categorical keeps its own order.
  Values bind_ordered(const Expr& expr) const;

  // The comparisons that a test stands for, if it is `in` a network or an interval column, or `overlaps` one.
  std::optional<Expr> spelled_out(const Expr& test) const;

 private:
  Values bind_part(const Expr& expr) const;
  Values bind_call(const Expr& call) const;
  Values bind_sum(const Values& first, const Expr& second, bool subtract) const;
  Values bind_comparison(const Expr& comparison) const;
  Values bind_membership(const Expr& value, const Expr& members) const;
  Values bind_function(const Expr& call) const;
  std::vector<Values> bind_each(std::span<const Expr> parts) const;

  const Column& column_of(const ColumnRef& column) const;
  IntervalExpr interval_of(const Expr& expr) const;
  const Column* ordered_categorical(const Expr& expr) const;
  Values bind_by_category(const Expr& expr, const Column& categorical) const;

  const Table& left_;
  const Table& right_;
  bool nulls_equal_;
};

// One column on its own. `as_real` makes a number a float.
Values bind_column(const Column& column, bool as_real = false);

}  // namespace condjoin
