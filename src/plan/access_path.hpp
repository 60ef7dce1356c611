// One way to reach the matches through an index of the right rows, with its estimated price.
#pragma once

#include "index/pieces.hpp"
#include "plan/strategy.hpp"

namespace condjoin {

struct AccessPath {
  Strategy strategy = Strategy::scan;
  // Merge and sorted: the one sorted by. Interval: the sorted one, then the reach. Tree: those that are
  // split.
  std::vector<size_t> dimensions;
  // With `all`, a need for one match is met by a fold.
  Goal goal = Goal::all;
  bool ranked = false;   // the index is built with the need's ranking
  bool layered = false;  // of an interval index

  // In the nanoseconds of plan/costs.hpp.
  double row_cost = 0;
  double cost = 0;
  // RightIndex::steps for a left row, and the cost of each; 0 where the estimate needs no check.
  double steps = 0;
  double step_cost = 0;
};

}  // namespace condjoin
