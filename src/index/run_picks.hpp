// Picks from an index in which a left row's matches are one run. A pick costs O(1), or O(log m) if it has to
// skip taken rows.
#pragma once

#include "index/pick_search.hpp"
#include "keys/distances.hpp"

namespace condjoin {

// The runs are in order of rank, so the best matches are at one end.
struct RunEnds {
  std::shared_ptr<const Prober> prober;
  bool best_last;
  // Needed only to keep ties.
  std::shared_ptr<const Ranking> ranking;
};
std::unique_ptr<PickSearch> make_run_end_search(RunEnds ends);

// For `nearest`, where no condition but the equalities bounds anything else than the right value. One search
// finds the left value's place among the right ones, and the picks spread from there.
struct RunNeighbours {
  // In order of the right value, which is their one dimension.
  ArrangementPtr rows;
  std::shared_ptr<const RunIndex> index;
  // Of the conditions. They have that dimension, or none.
  std::shared_ptr<const LeftBoxes> boxes;
  // Of the left values among the keys.
  std::shared_ptr<const Locator> places;
  Distance distance;
  std::shared_ptr<const CoordinateColumn> right_values;
};
std::unique_ptr<PickSearch> make_neighbour_search(RunNeighbours neighbours);

}  // namespace condjoin
