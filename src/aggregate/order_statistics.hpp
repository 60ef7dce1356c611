// Quantiles and distinct counts, which no monoid gives.
//
// A block of rows with few matches has them read one by one. So has a block whose matches are not one run a
// row, and there the cost follows the pairs. The other blocks are put off until the search is over. A wavelet
// matrix is then built over the index, in O(m log m), and answers for any run in O(log m).
#pragma once

#include "aggregate/call.hpp"

namespace condjoin {

// Interpolated linearly between the two nearest values. Numbers become float64. Times keep their type,
// rounded towards zero.
std::unique_ptr<Result> quantile(Call& call, double fraction);

std::unique_ptr<Result> count_distinct(Call& call);

}  // namespace condjoin
