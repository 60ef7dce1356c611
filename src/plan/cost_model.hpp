// Prices every access path that can serve a need, from a sample's statistics. A price is the right rows times
// the cost of building for one, plus the left rows times the cost of probing with one and of taking its
// matches. The constants are in plan/costs.hpp.
#pragma once

#include "plan/access_path.hpp"
#include "plan/need.hpp"
#include "plan/statistics.hpp"

namespace condjoin {

struct PricingInputs {
  const LeftBoxes& left;
  const Statistics& statistics;
  const Need& need;
  // The share of a path's build cost that this call has to bear.
  std::function<double(const AccessPath&)> build_share;
};

// Cheapest first. The merge strategy is not among them: facts choose it, not prices.
std::vector<AccessPath> price_paths(const PricingInputs& inputs);

// A scan, priced as if every left row tested every right row.
AccessPath price_full_scan(const LeftBoxes& left, const Need& need);

// The cost of testing one right row in `dimensions` dimensions.
double test_cost(const RightKeys& right, size_t dimensions);

}  // namespace condjoin
