// The columns of a call that reads only the right side, with one value for each right row.
#pragma once

#include "aggregate/aggregate.hpp"
#include "aggregate/cache.hpp"
#include "aggregate/row_sorting.hpp"

namespace condjoin {

struct RightValues {
  // Nothing for count(*) without a filter.
  std::optional<Column> argument;
  std::vector<SortColumn> order;
  // While these are held, another call finds the same columns in the cache.
  std::vector<std::shared_ptr<const Prepared>> held;
};

// For a function of a column as it stands.
RightValues plain_values(const AggregateCall& call, const Table& right);

// Each column is named by its expression, and computed once for the cache. The rows that the call's right
// filter drops have no value.
RightValues computed_values(const AggregateCall& call, const Table& right, AggregateCache& cache);

}  // namespace condjoin
