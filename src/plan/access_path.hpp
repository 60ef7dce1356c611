// One way to reach the matches through an index of the right rows, with its estimated price.
#pragma once

#include "index/pieces.hpp"
#include "plan/strategy.hpp"

namespace condjoin {

struct AccessPath {
  Strategy strategy = Strategy::scan;
  // The dimensions that the index is built on.
  // - Merge and sorted: the one that the rows are sorted by.
  // - Interval: the sorted one, and then the reach.
  // - Tree: those that are split.
  std::vector<size_t> dimensions;
  // With `all`, a need for one match is met by a fold.
  Goal goal = Goal::all;
  bool ranked = false;   // the index is built with the need's ranking
  bool layered = false;  // of an interval index

  // In the nanoseconds of plan/costs.hpp.
  double row_cost = 0;  // of probing with one left row
  double cost = 0;      // of the whole join, with its share of building the index
  // RightIndex::steps for a left row, and the cost of each; 0 where the estimate needs no check.
  double steps = 0;
  double step_cost = 0;
};

}  // namespace condjoin
