// Chooses the Arrow type of computed exact values.
#pragma once

#include "expr/values.hpp"

namespace condjoin {

// The type for whole multiples of `grain` that are computed from `sources`: an int64 or a decimal for
// numbers, and for times the unit and zone of the sources, or a finer unit if the grain needs it.
TypePtr result_type(Family family, const Rational& grain, std::span<const Values> sources);

}  // namespace condjoin
