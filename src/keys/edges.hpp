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

// centre + reach, or centre - reach, pushed out far enough that no rounding of a distance can pass it.
// `reach` is multiplied by `scale` first.
Values edge_of_reach(const Values& centre, const Values& reach, double scale, bool upper);

// A coordinate on the unit sphere as a whole number of 31 bits, which keeps its order and halves its key.
Values on_fine_grid(const Values& coordinate);

}  // namespace condjoin
