// Joins and aggregates with the rows, and the row order, of pyjanitor.
#pragma once

#include "base/context.hpp"
#include "exec/matches.hpp"
#include "plan/request.hpp"

namespace condjoin::janitor {

// The left payload's columns, then the right's. Rows come in three stretches: pairs, left rows without a
// match, and right rows without one. A column has a validity bitmap only if its source has, or it is padded.
struct Joined {
  Table table;
  uint64_t pairs = 0;
  size_t left_only = 0;
};

// Which of the three stretches a result has.
struct Stretches {
  bool pairs;
  bool left_only;
  bool right_only;
};

// Without pairs, `wanted` has one of the other two. janitor_rows.hpp gives the order of a left row's matches.
Joined join(const Conditions& conditions, const Input& left, const Input& right, Stretches wanted,
            std::string_view keep, const Context& context);

// Matches::Blocks for the left rows in `left_rows`, which are those with a match.
struct Blocks : Matches::Blocks {
  Buffer<int64_t> left_rows;
};

Blocks blocks(const Conditions& conditions, const Table& left, const Table& right, const Context& context);

// A column for each aggregate of `source`, then the number of matches and the position in `target`, which is
// the right table if `reverse`. A row without matches is left out if it misses a value, or if no row of
// `source` has its equality keys.
Table aggregate(const Conditions& conditions, const Table& target, const Input& source,
                std::vector<Aggregate> aggregates, bool reverse, const Context& context);

}  // namespace condjoin::janitor
