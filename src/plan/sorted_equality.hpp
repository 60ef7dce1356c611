// A join on one key, whose right values come in order, needs no hash table. Written as two bounds, the
// equality is a range, which the merge strategy finds where the column lies.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

struct EqualColumns {
  Column left, right;
};

// The columns, if the one condition is that numbers, times or strings of the same type are equal.
std::optional<EqualColumns> only_equality(const Conditions& conditions, const Table& left,
                                          const Table& right);

// The same conditions in that form, if the right column ascends and that is quicker.
std::optional<Conditions> equality_as_range(const JoinInputs& inputs);

}  // namespace condjoin
