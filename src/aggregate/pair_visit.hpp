// Aggregates that visit the pairs: those whose values read the left side, and those that list values.
//
// The pairs of a few left rows are listed, their values computed, and those stretches aggregated at once (see
// stretches.hpp). A thread holds a few thousand pairs at a time, or all those of one left row if it has more.
#pragma once

#include "aggregate/functions.hpp"

namespace condjoin {

// The tables have the columns that the call reads. Its filter is the caller's to apply.
std::unique_ptr<Result> visit_pairs(const std::string& aggregate, const AggregateCall& call,
                                    const Table& left, const Table& right, AggregateCache& cache);

// The call's result for no left rows, which has its type. Throws the errors about columns and types.
Column empty_result(const std::string& aggregate, const AggregateCall& call, const Table& left,
                    const Table& right);

// A column of one row for each of the call's constants.
std::vector<Column> constants_of(const AggregateCall& call);

// Throws `type-unsupported` unless the call's function can be taken of `values`.
void check_values(const std::string& aggregate, const AggregateCall& call, const Column& values);

}  // namespace condjoin
