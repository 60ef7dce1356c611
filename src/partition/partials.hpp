// Aggregates of left rows whose matches are spread over several shards.
//
// A shard writes a record for each left row that has a match there: the row's id, and the unfinished state of
// each fold. Nothing is rounded or checked for overflow until the records of a row are merged.
#pragma once

#include "exec/join_operator.hpp"

namespace condjoin {

// Rows of one side, with their ascending positions in the whole table.
struct Numbered {
  Table keys;
  std::span<const int64_t> ids;
};

struct Partials {
  size_t record_bytes = 0;
  Buffer<uint8_t> records;
  Buffer<int64_t> ids;  // of each record's left row
  // For each record, the right row of each aggregate that picks a row, or kNoRow.
  Buffer<Row> picks;
};

// The ids are those of the rows of each side of `join`.
Partials aggregate_partly(const JoinOperator& join, const Numbered& left, std::span<const int64_t> right_ids);

// The aggregates of the rows of `left_payload`, whose ids start at `first_id`, from all their records.
// `right` and `right_payload` have at least the picked rows, in the same types as every shard.
Table merge_partials(const Table& left_payload, int64_t first_id, std::span<const uint8_t> records,
                     const Numbered& right, const Table& right_payload, std::span<const Aggregate> aggregates,
                     Aggregation::Rows rows);

}  // namespace condjoin
