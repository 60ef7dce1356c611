// Lengths between intervals and between points.
#pragma once

#include "expr/values.hpp"

namespace condjoin {
// Of a point in `distance`.
inline constexpr size_t kMostCoordinates = 8;
}  // namespace condjoin

namespace condjoin::ops {

inline constexpr double kEarthRadiusMetres = 6'371'008.8;

// `ends` are the start and end of one interval, then of the other. The result is 0 where it would be
// negative.
Values overlap(std::vector<Values> ends);
Values gap(std::vector<Values> ends);

// Euclidean. The first half of `coordinates` is one point, and the second half the other.
Values distance(std::vector<Values> coordinates);

// In metres, from a latitude and a longitude in degrees for each point. It is computed from the chord between
// the points on the unit sphere, so a pair needs no sine, and the poles and 180 degrees are like any other
// place.
Values haversine(const std::vector<Values>& degrees);

// The last steps of haversine, for one pair.
double metres_of_squared_chord(double squared_chord);

}  // namespace condjoin::ops
