// Highway's vector trigonometry, in place. Each function reads and writes whole vectors, so `values` has room
// for `count` rounded up to a multiple of 64. A value's result does not depend on its position.
#pragma once

#include <cstddef>

namespace condjoin {

void sines_of_degrees(double* values, size_t count);
void cosines_of_degrees(double* values, size_t count);

// In radians. A value above 1 counts as 1; none is negative.
void arcsines(double* values, size_t count);

void square_roots(double* values, size_t count);

}  // namespace condjoin
