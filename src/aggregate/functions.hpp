// The table of aggregate functions. To add one, write its `start` and its row in functions.cpp.
#pragma once

#include "aggregate/aggregate.hpp"
#include "aggregate/call.hpp"

namespace condjoin {

struct AggregateFunction {
  std::string_view name;
  ArgumentUse use;
  // Whether it can be taken of values of this type.
  bool (*accepts)(const Type&);
  // Asks the call for the totals of some monoids, which say what the state is and how it is folded and
  // merged, and returns how those totals are finished into a column.
  std::unique_ptr<Result> (*start)(Call&);
};

// Throws `option-invalid`, which names the aggregate.
const AggregateFunction& find_aggregate_function(std::string_view function, std::string_view aggregate);

}  // namespace condjoin
