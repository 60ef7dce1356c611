// Finishes the totals of integers, decimals and times. A result that does not fit its type is an
// `aggregate-overflow`; nothing on the way to it can overflow.
#pragma once

#include "aggregate/call.hpp"

namespace condjoin {

// int64, or uint64 if unsigned. Durations keep their type, and decimals their scale.
std::unique_ptr<Result> exact_sum(Call& call);
std::unique_ptr<Result> exact_product(Call& call);
// Times keep their type, rounded towards zero, and numbers become float64.
std::unique_ptr<Result> exact_mean(Call& call);

}  // namespace condjoin
