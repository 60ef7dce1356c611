#pragma once

#include <memory>

#include "arrow/column.hpp"
#include "expr/condition.hpp"

namespace condjoin {

struct Values;
using ValuesPtr = std::shared_ptr<const Values>;

// A condition with its types checked: `subject op bound`. Across tables the subject is the right operand.
struct Comparison {
  ValuesPtr subject;
  Op op;
  ValuesPtr bound;
  // The table of a condition on one side only.
  std::optional<Side> only_side;
  // On floats: the rounded difference is at most this far from 0. `op` is then `eq`.
  std::optional<double> band;
  bool missing_matches_missing = false;
  bool missing_subject_differs = false;
  bool missing_bound_differs = false;
  std::string text;
};

// Throws every error about columns and types. Reads no rows, except to unify ordered categories.
std::vector<Comparison> bind_conditions(const Conditions& conditions, const Table& left, const Table& right);

// One column, ready to be ordered; an ordered categorical keeps its own order.
ValuesPtr bind_ranking(const Column& column);

const std::string& signature_of(const Values& values);

}  // namespace condjoin
