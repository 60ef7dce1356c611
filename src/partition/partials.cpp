#include "partition/partials.hpp"

#include "kernels/sort_rows.hpp"

namespace condjoin {
namespace {

constexpr int64_t kNoId = -1;

// A record is the left row's id, the id of the right row of each pick, and then the state of each other
// total. That follows from the aggregates and the types of their columns alone, so all processes agree on it.
size_t bytes_of_ids(const Aggregation::States& states) { return (1 + states.picks.size()) * sizeof(int64_t); }

size_t bytes_of_record(const Aggregation::States& states) {
  size_t bytes = bytes_of_ids(states);
  for (const AnyTotals* totals : states.totals) bytes += totals->state_bytes();
  return bytes;
}

void store_id(uint8_t* record, size_t i, int64_t id) {
  std::memcpy(record + i * sizeof(id), &id, sizeof(id));
}

}  // namespace

Partials aggregate_partly(const JoinOperator& join, const Numbered& left,
                          std::span<const int64_t> right_ids) {
  Aggregation::States states;
  const auto aggregation = join.fold(left.keys, Aggregation::Rows::all,
                                     [&](Aggregation& started) { states = started.keep_states(); });
  const Numbered right{join.right().keys, right_ids};

  const MatchBlock all_rows{.end = left.keys.rows};
  const uint32_t* matches = states.matches->of(all_rows);
  const Buffer<Row> matched = rows_where(all_rows.end, [&](size_t row) { return matches[row] > 0; });
  const size_t bytes = bytes_of_record(states), picks = states.picks.size();
  Partials out{bytes, Buffer<uint8_t>(matched.size() * bytes), permute(left.ids.data(), matched),
               Buffer<Row>(matched.size() * picks)};
  for (size_t i = 0; i < matched.size(); ++i) {
    store_id(&out.records[i * bytes], 0, out.ids[i]);
    uint8_t* next = &out.records[i * bytes] + bytes_of_ids(states);
    for (const AnyTotals* totals : states.totals) {
      totals->save(matched[i], next);
      next += totals->state_bytes();
    }
  }
  Buffer<Row> picked(all_rows.end);
  for (size_t pick = 0; pick < picks; ++pick) {
    states.picks[pick].write_rows(all_rows, picked.data());
    for (size_t i = 0; i < matched.size(); ++i) {
      const Row row = out.picks[i * picks + pick] = picked[matched[i]];
      store_id(&out.records[i * bytes], 1 + pick, row == kNoRow ? kNoId : right.ids[row]);
    }
  }
  return out;
}

Table merge_partials(const Table& left_payload, int64_t first_id, std::span<const uint8_t> records,
                     const Numbered& right, const Table& right_payload, std::span<const Aggregate> aggregates,
                     Aggregation::Rows rows) {
  AggregateCache cache(false);
  Aggregation aggregation(aggregates, {.rows = left_payload.rows}, right.keys, right_payload, cache, rows);
  const Aggregation::States states = aggregation.keep_states();
  const size_t bytes = bytes_of_record(states);
  for (size_t begin = 0; begin < records.size(); begin += bytes) {
    const uint8_t* record = &records[begin];
    const auto row = static_cast<Row>(load_at<int64_t>(record, 0) - first_id);
    // Each shard's pick is a match like any other, and the best of them wins.
    for (size_t pick = 0; pick < states.picks.size(); ++pick) {
      const auto id = load_at<int64_t>(record, 1 + pick);
      if (id == kNoId) continue;
      const auto right_row = static_cast<Row>(std::ranges::lower_bound(right.ids, id) - right.ids.begin());
      const Piece match = Piece::run(row, 0, 1);
      states.picks[pick].totals->add_listed({&match, 1}, &right_row);
    }
    const uint8_t* next = record + bytes_of_ids(states);
    for (AnyTotals* totals : states.totals) {
      totals->merge(row, next);
      next += totals->state_bytes();
    }
  }
  return aggregation.finish(left_payload);
}

}  // namespace condjoin
