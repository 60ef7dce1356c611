// Nodes that compute, for each row of one side, the limit on the other side's value. All are of real values.
#pragma once

#include "expr/values.hpp"

namespace condjoin {

// The last double y for which y + addend, rounded to `precision` bits, is at most `limit`. NaN if there is
// none.
Values edge_of_sum(const Values& addend, const Values& limit, int precision);

// The same for y * factor, or y / factor. It is inf where the factor is not positive and finite.
Values edge_of_product(const Values& factor, bool divides, const Values& limit, int precision);

// The neighbouring doubles. There is none below -inf, which gives NaN.
Values double_below(const Values& values);
Values double_above(const Values& values);

// `limit` times `scale`, and so much more that no rounding of a distance can pass it.
Values reach_of(const Values& limit, double scale);

// centre + step, where an infinite step always wins.
Values edge_of_reach(const Values& centre, const Values& step);

// A coordinate on the unit sphere as a whole number of 31 bits, which keeps its order and halves its key.
Values on_fine_grid(const Values& coordinate);
// Coordinates that differ by at most `reach`, which is finite, differ by at most this on that grid.
int64_t steps_on_fine_grid(double reach);

}  // namespace condjoin
