// Turns a comparison that mixes the two sides into comparisons of one side with the other, which an index can
// answer. For example, abs(l.x - r.x) <= 0.01 * r.x becomes low(r.x) <= l.x and l.x <= high(r.x).
//
// Exact values are rearranged by algebra. Floats are not, since that would change how they round. Instead the
// outermost operation is undone by search: a rounded sum never falls as one operand grows, so there is a last
// double for which it passes, and that double is the new limit.
#pragma once

#include "keys/comparison.hpp"

namespace condjoin {

struct Bounds {
  // Every pair that passes the comparison passes all of these. Their `text` is not set.
  std::vector<Comparison> comparisons;
  // Whether no other pair does.
  bool exact = true;
};

// The operands have been made comparable.
Bounds find_bounds(const Values& a, Op op, const Values& b);

// Of two operands on opposite sides, in either order.
Comparison across_sides(const Values& a, Op op, const Values& b);
// Of a condition that reads at most one side.
Comparison one_sided(const Values& condition);

}  // namespace condjoin
