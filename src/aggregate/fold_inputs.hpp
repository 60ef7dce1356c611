// Right columns as the values that monoids take. Values are read where they lie if they can be, and copied
// otherwise. Each kind is built through an AggregateCache.
#pragma once

#include <deque>

#include "aggregate/totals.hpp"

namespace condjoin {

// 1 for each value and 0 for each missing one. It has no values if none is missing.
struct Presence : Prepared, FoldInput<Tally> {
  explicit Presence(const Column& column);
  // Found by the same pass. -0.0 equals 0.0, so a least or greatest value must then be picked by its row.
  bool has_negative_zero = false;
};

// A number column as doubles, with `if_missing` for nulls and NaN. They lie in the column, or else in `copy`.
const double* read_doubles(const Column& column, bool has_missing, double if_missing, Buffer<double>& copy);

// A number column for a monoid of doubles.
template <class Monoid>
struct Floats : Prepared, FoldInput<Monoid> {
  Floats(const Column& column, bool has_missing) : source(column) {
    this->values = read_doubles(column, has_missing, Monoid::kNeutral, this->own);
  }
  Column source;  // keeps values that are read in place alive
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
  // The lone digit again. It has values only if the sum of any of them fits an int64.
  FoldInput<SmallSum> small;
  Column source;  // keeps values that are read in place alive
};

// Whether the column is of float64s, or of signed 64-bit integers or times, whose least and greatest are
// folded as plain numbers.
bool has_plain_extremes(const Column& column);

// Such a column of integers, with `if_missing` for nulls. They lie in the column, or else in `copy`.
const int64_t* read_integers(const Column& column, int64_t if_missing, Buffer<int64_t>& copy);

// Such a column for a monoid of int64s.
template <class Monoid>
struct Integers : Prepared, FoldInput<Monoid> {
  explicit Integers(const Column& column) : source(column) {
    this->values = read_integers(column, Monoid::kNeutral, this->own);
  }
  Column source;  // keeps values that are read in place alive
};

// Whether the column is of numbers or times of up to 64 bits, which read_ordinals takes.
bool has_ordinals(const Column& column);

// For at most kBlockRows rows: integers that sort as the values do, and a byte that is 1 for a missing one.
void read_ordinals(const Column& column, size_t begin, size_t count, int64_t* ordinals, uint8_t* is_missing);

}  // namespace condjoin
