// Right columns as the values that monoids take. Values are read where they lie if they can be, and copied
// otherwise. Each kind is built through an AggregateCache.
#pragma once

#include <deque>

#include "aggregate/totals.hpp"

namespace condjoin {

// 1 for each value and 0 for each missing one. It has no values if none is missing.
struct Presence : Prepared, FoldInput<Tally> {
  explicit Presence(const Column& column);
};

// A number column as doubles, with `if_missing` for nulls and NaN. They lie in the column, or else in `copy`.
const double* read_floats(const Column& column, bool has_missing, double if_missing, Buffer<double>& copy);

// A number column for a monoid of doubles.
template <class Monoid>
struct Floats : Prepared, FoldInput<Monoid> {
  Floats(const Column& column, bool has_missing) : source(column) {
    this->values = read_floats(column, has_missing, Monoid::kNeutral, this->own);
  }
  Column source;
};

// An integer column, with 1 for nulls.
struct ExactFactors : Prepared, FoldInput<ExactProduct> {
  explicit ExactFactors(const Column& column);
};

// The ticks of an exact column, with 0 for nulls, as digits in base 2^62, lowest first: as few as its values
// need. Each digit is summed on its own, so that no sum overflows on the way. A lone digit may be any int64.
struct Limbs : Prepared {
  static constexpr int kBits = 62;
  // The digits that any value of the type fits in.
  static size_t most_for(const Type& type);

  explicit Limbs(const Column& column);
  std::deque<FoldInput<ExactSum>> limbs;
  Column source;
};

}  // namespace condjoin
