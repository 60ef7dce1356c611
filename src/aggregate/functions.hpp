// The table of aggregate functions. To add one, write its `start` and its row in functions.cpp.
#pragma once

#include "aggregate/aggregate.hpp"
#include "aggregate/call.hpp"

namespace condjoin {

// A function's arguments. Usually the first is its value, and the others are constants.
struct Signature {
  std::string_view example = "x";
  size_t least_arguments = 1, most_arguments = 1;
  // If set, it turns the arguments into the values to be read of each match, or into none if they are wrong.
  std::vector<Expr> (*values_of)(std::span<const Expr> arguments) = nullptr;
};

struct AggregateFunction {
  std::string_view name;
  ArgumentUse use;
  // For values of the right side alone. Others are always read by pairs.
  Method method;
  // Whether it can be taken of values of this type.
  bool (*accepts)(const Type&);
  // Asks the call for the totals of some monoids, which say what the state is and how it is folded and
  // merged, and returns how those totals are finished into a column.
  std::unique_ptr<Result> (*start)(Call&);
  Signature signature = {};

  // For messages: "quantile(x, 0.9)".
  std::string form() const;
};

// `name` is in lower case. Null if there is no such function.
const AggregateFunction* find_aggregate_function(std::string_view name);
std::vector<std::string> aggregate_function_names();

const AggregateFunction& count_distinct_function();

}  // namespace condjoin
