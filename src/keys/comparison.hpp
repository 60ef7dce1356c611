// Splits a join's conditions into what the keys can answer, and the residual that is tested pair by pair.
#pragma once

#include <memory>

#include "arrow/column.hpp"
#include "expr/condition.hpp"

namespace condjoin {

struct Values;
using ValuesPtr = std::shared_ptr<const Values>;

// `subject op bound`, where the subject reads only the right table and the bound only the left.
// With `only_side`, the subject is instead a whole condition on that one table, and there is no bound.
struct Comparison {
  ValuesPtr subject;
  Op op = Op::eq;
  ValuesPtr bound;
  std::optional<Side> only_side;
  // Under `==`: a missing value equals a missing value.
  bool missing_matches_missing = false;
  // Under `!=`: a missing subject, or a missing bound, differs from everything and so passes.
  bool missing_subject_differs = false;
  bool missing_bound_differs = false;
  // The condition that it comes from. One condition can give several comparisons.
  std::string text;
};

// A pair matches exactly if it passes all the comparisons and all the residual.
struct SplitConditions {
  std::vector<Comparison> comparisons;
  // The conditions that the comparisons do not settle. They may still have given some that they imply.
  std::vector<Expr> residual;
};

// The most comparisons between the two sides: two for each condition, since a band has two edges. The
// condition that would pass this limit, and every later one between the sides, is left to the residual.
inline constexpr size_t kMaxComparisons = 2 * kMaxConditions;

// Throws every error about columns and types. It depends only on the columns' types and labels, and the
// residual is the same with the sides exchanged.
SplitConditions split_conditions(const Conditions& conditions, const Table& left, const Table& right);

// Only the comparisons, which every matching pair passes. So do other pairs, if there is a residual.
std::vector<Comparison> bind_conditions(const Conditions& conditions, const Table& left, const Table& right);

// Whether a condition is sure to need no residual, whatever its columns' types.
bool is_plain_comparison(const Expr& condition);

// The same condition with each `not` moved inwards as far as it goes, and `x in (r.a, r.b)` as an `or`.
Expr normalized(const Expr& condition, bool nulls_equal);

// One column, ready to be ordered; an ordered categorical keeps its own order.
ValuesPtr bind_ranking(const Column& column);

// Operands of one table with equal signatures differ at most by a constant, so they can share keys.
const std::string& signature_of(const Values& values);

}  // namespace condjoin
