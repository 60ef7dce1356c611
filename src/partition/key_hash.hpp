// Hashes equality keys by their values and not their bytes, to send rows that can match to the same shard.
#pragma once

#include "arrow/column.hpp"
#include "expr/condition.hpp"

namespace condjoin {

// The hash of a row that can match nothing: a key is missing, or a condition on its own table fails.
inline constexpr uint64_t kNoHash = UINT64_MAX;

// For each row of one side, a hash of its equality keys. Rows that can match have the same hash, whatever the
// types of their keys and in any process. `partner` has the other side's columns, and needs no rows.
Buffer<uint64_t> hash_keys(const Conditions& conditions, Side side, const Table& rows, const Table& partner);

}  // namespace condjoin
