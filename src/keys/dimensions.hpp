// Sorts the comparisons between the two sides into equalities, which name a group of right rows, and
// dimensions, which together name a box in that group.
#pragma once

#include "keys/comparison.hpp"

namespace condjoin {

// Each dimension has at least one comparison of its own.
inline constexpr size_t kMaxDimensions = kMaxComparisons;

// Which keys of a dimension a left row asks for: those up to a bound, from a bound on, between two bounds,
// or, under `!=`, all but one.
enum class Shape { up_to, from, between, all_but_one };

// One right operand with all the bounds on it. Each `!=` is a dimension of its own.
struct Dimension {
  Shape shape;
  // Positions in the list that the dimension was found in.
  std::vector<size_t> comparisons;
  // Of the right operand.
  std::string signature;
  // The conditions, for explain.
  std::string text;

  // Whether it is bounded at one end only.
  bool has_one_end() const { return shape == Shape::up_to || shape == Shape::from; }
  // Whether the keys that a left row asks for are neighbours once they are sorted.
  bool is_range() const { return shape != Shape::all_but_one; }
};

inline bool is_group_key(const Comparison& comparison) {
  return !comparison.only_side && comparison.op == Op::eq;
}

// They come out sorted, so that the order in which conditions were written changes no plan.
std::vector<Dimension> find_dimensions(std::span<const Comparison> comparisons);

}  // namespace condjoin
