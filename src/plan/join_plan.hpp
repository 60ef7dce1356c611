// How the matches of one left table will be found. plan_join makes a plan, exec/plan_runner.hpp runs it, and
// explain prints it. A plan is a value: copies share what was built in order to choose it.
#pragma once

#include <variant>

#include "index/prober.hpp"
#include "plan/access_path.hpp"
#include "plan/need.hpp"
#include "plan/prepared_right.hpp"

namespace condjoin {

// Two tables of key columns, and the conditions between them.
struct JoinInputs {
  Conditions conditions;
  Table left, right;
  std::shared_ptr<PreparedRight> prepared;
  // Whether the plan may ignore the residual of the conditions, because its pairs are tested afterwards.
  bool finds_candidates = false;

  // With left and right exchanged, and nothing prepared.
  JoinInputs swapped() const;
  // With only these left rows, and only the columns that the conditions read.
  JoinInputs at_left_rows(std::span<const Row> rows) const;
};

// The columns of one side's table that the conditions read.
Table compared_columns(const Conditions& conditions, Side side, Table table);

// Whether a condition is `==` between a left column and a right one.
bool equates_columns(const Expr& condition);

struct JoinPlan;
using JoinPlanPtr = std::shared_ptr<const JoinPlan>;

// Each left row becomes a box, which probes an index of the right rows.
struct IndexedPlan {
  std::vector<Comparison> comparisons;
  std::string keys_signature;
  std::shared_ptr<const RightKeys> keys;
  std::shared_ptr<const LeftBoxes> boxes;
  // The chosen one first. The others are there to fall back on, if it was chosen by price.
  std::vector<AccessPath> paths;
  // What planning had to build, if anything.
  ArrangementPtr arrangement;
  std::shared_ptr<const RightIndex> index;

  const AccessPath& path() const { return paths.front(); }
};

// The left side is indexed, and the right rows probe it. The pairs are then sorted by left row.
struct SwappedPlan {
  JoinPlanPtr inner;
  // If set, only these right rows share their equality keys with a left row, and `inner` is for them.
  std::shared_ptr<const Buffer<Row>> right_rows;
  Goal goal = Goal::all;
  // With more pairs than this, the plan gives way to one that is not swapped.
  uint64_t most_pairs = 0;
};

// The nearest match is the largest at or below the value, or the smallest above it.
struct NearestPlan {
  JoinPlanPtr below, above;
};

// Most left rows find their first, last or any match in a small part at one end of the right table. Only the
// rows left over are then planned against all of it.
struct EndFirstPlan {
  size_t first_right_row;
  JoinPlanPtr at_end;
};

// An index finds candidates, which are then tested against the conditions that it could not settle.
struct ResidualPlan {
  JoinPlanPtr candidates;
  std::vector<Expr> residual;
};

// A pair matches if it does in any branch. Where one match is wanted, each branch finds its own best.
struct UnionPlan {
  std::vector<JoinPlanPtr> branches;
};

class PickSearch;

// A search gives each left row its best few matches: see plan/pick_planner.hpp.
struct PickPlan {
  enum class Way { run_ends, neighbours, draws_from_runs, draws_from_tree, tree, visits };

  Way way;
  // For all ways but visits.
  std::shared_ptr<const PickSearch> search;
  SplitConditions conditions;
  // For visits: the plan for all pairs and, if they are thought to be few, how many it may find.
  JoinPlanPtr pairs;
  std::optional<uint64_t> most_visits;
};

struct Estimates {
  // In the nanoseconds of plan/costs.hpp.
  double cost = 0;
  // Nothing if the join is too small to be worth a sample.
  std::optional<double> matches_per_row;
  // The share of left rows that have a group and a box.
  double live = 1;
};

struct JoinPlan {
  JoinInputs inputs;
  Need need;
  std::variant<IndexedPlan, SwappedPlan, NearestPlan, EndFirstPlan, ResidualPlan, UnionPlan, PickPlan> method;
  Estimates estimates;

  // 0 without an estimate.
  double estimated_pairs() const {
    return estimates.matches_per_row.value_or(0) * static_cast<double>(inputs.left.rows);
  }
};

}  // namespace condjoin
