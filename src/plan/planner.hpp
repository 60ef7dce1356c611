#pragma once

#include <functional>

#include "index/pieces.hpp"
#include "plan/statistics.hpp"
#include "plan/strategy.hpp"

namespace condjoin {

// What a sink wants of each left row's matches.
struct Need {
  enum class Purpose {
    pairs,    // all, in order
    compact,  // all, in whatever form is smallest
    folds,    // counts and aggregates
    any,
    best,
  };
  Purpose purpose;
  size_t value_folds = 0;  // folds that read right values; counting matches is not one
  Keep::Rule rule = Keep::Rule::all;
  std::string ranking;  // of `best`: tells rankings apart
  // What smallest or largest ranks by.
  std::optional<std::string> ranked_column;
  std::string ranked_signature;

  // Whether sorting by the dimension puts the matches in order of rank.
  bool ranks_by(const Dimension& dimension) const {
    return dimension.signature == ranked_signature && dimension.shape != Shape::all_but_one;
  }
};

struct Plan {
  Strategy strategy = Strategy::scan;
  // Sorted: the one sorted. Interval: sorted, then reach. Tree: those split.
  std::vector<size_t> dimensions;
  // With `all`, a need for one match is met by a fold.
  Goal goal = Goal::all;
  bool ranked = false;   // the index is built with the need's ranking
  bool layered = false;  // of an interval index
  // Estimates. Costs are nanoseconds on one thread; they only have to be right in proportion.
  double build_cost = 0;
  double row_cost = 0;
  double cost = 0;
  double matches_per_row = 0;
  double live = 1;  // the share of left rows that have a group and a box
  // Index::steps for a left row, and the cost of each; 0 where the estimate needs no check.
  double steps = 0;
  double step_cost = 0;
};

struct PlanInputs {
  const RightKeys& right;
  const Statistics& statistics;
  size_t left_rows;
  // The share of a plan's build cost that this call has to bear.
  std::function<double(const Plan&)> build_share;
};

// Every plan that can serve, cheapest first, or those of the forced strategy first.
std::vector<Plan> rank_plans(const PlanInputs& inputs, const Need& need);

// A scan in row order, for work too small to be worth a sample. Nothing if it is not.
std::optional<Plan> plan_without_sample(const RightKeys& right, size_t left_rows, const Need& need,
                                        bool reused);

}  // namespace condjoin
