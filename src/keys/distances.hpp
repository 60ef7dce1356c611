// Rankings by how far a right row is from a left row, in a form that an index can search: each row is a few
// coordinates, and the distance never falls as they move apart.
#pragma once

#include <optional>

#include "expr/binder.hpp"
#include "expr/geometry.hpp"
#include "expr/keep.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

// The bits of an int64 or of a double.
using Coordinate = uint64_t;

struct Distance {
  enum class Kind {
    nearest,   // between two values, of which the lower wins a tie
    gap,       // between two intervals, each a start and an end, or between two values
    straight,  // between two points
    arc,       // between two points on the unit sphere
  };
  enum class Arithmetic { integer, float32, float64 };

  Kind kind;
  Arithmetic arithmetic;
  // As many for each side. Integers are in one unit.
  std::vector<ValuesPtr> left, right;
};

// What `keep` ranks by first, if that is nearest, or the smallest gap, absolute difference, distance or
// haversine between the two sides, and its coordinates fit 64 bits. It may read the rows to see that.
std::optional<Distance> find_distance(const Keep& keep, const Table& left, const Table& right);

// Reads at most kBlockRows rows. Sets the flag of each missing value to 1, and leaves the others.
void read_coordinates(const Values& values, size_t begin, size_t count, Coordinate* out, uint8_t* missing);

// One coordinate of every right row. A missing one has no meaning.
class CoordinateColumn {
 public:
  // `missing` is null, or has a flag for each row, as in read_coordinates.
  CoordinateColumn(ValuesPtr values, size_t rows, uint8_t* missing = nullptr);

  const Coordinate* data() const { return data_; }

 private:
  ValuesPtr values_;
  Buffer<Coordinate> copy_;  // empty if the column is read where it lies
  const Coordinate* data_;
};

// Throws `types-incomparable` unless the two values of `nearest` have a distance between them.
void require_distances(const Keep& nearest, const Table& left, const Table& right);

// That distance. Equal infinities have no difference, and count as nearer than anything else.
Expr distance_of_nearest(const Keep& nearest);

// Set where above - value < value - below, in the arithmetic of conditions, and none of them is missing.
RowMask nearer_above(const Column& value, const Column& below, const Column& above);

}  // namespace condjoin
