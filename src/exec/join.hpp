// The engine's entry points. `right` is always the table that `prepared` is for.
#pragma once

#include "exec/matches.hpp"
#include "exec/options.hpp"
#include "exec/prepared_right.hpp"

namespace condjoin {

class Joiner;
class Search;
class SizeLimit;

// Joiner::select for a whole left table. Throws `result-too-large` before the pairs outgrow `limit`.
Matches select_within(Joiner& joiner, Search& search, const SizeLimit& limit, double row_bytes);

Table join(PreparedRight& prepared, const Input& left, const Input& right, const JoinOptions& options);

// `how` is left or inner. The right payload has the columns of the aggregates that pick a value.
Table join_aggregate(PreparedRight& prepared, const Input& left, const Input& right,
                     std::span<const Aggregate> aggregates, How how);

uint64_t count_pairs(PreparedRight& prepared, const Table& left, const Table& right);

Matches find_matches(PreparedRight& prepared, const Table& left, const Table& right, const Keep& keep);

// The plan of `join`, or of `join_aggregate` if there are aggregates. If `analyze`, it is run and measured.
std::string explain(PreparedRight& prepared, const Input& left, const Input& right,
                    const JoinOptions& options, std::span<const Aggregate> aggregates, bool analyze);

}  // namespace condjoin
