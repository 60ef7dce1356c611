#include "aggregate/pick.hpp"

#include "aggregate/fold_inputs.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

using Rule = Keep::Rule;

struct GivenRanks : Prepared, FoldInput<LowestRank> {
  explicit GivenRanks(const Ranking& ranking) { values = ranking.ranks.data(); }
};

template <Rule kRule>
struct RanksOfColumn : Prepared, FoldInput<LowestRank> {
  explicit RanksOfColumn(const Column& column) : ranking(kRule, &column, column.size()) {
    values = ranking.ranks.data();
  }
  Ranking ranking;
};

// A kind of its own, so that the cache cannot take its stand-in for a real column.
template <Rule kRule>
struct RanksOfPosition : RanksOfColumn<kRule> {
  using RanksOfColumn<kRule>::RanksOfColumn;
};

// Numbers and times of up to 64 bits need no ranking: each row is a key and a tie-breaker, of which the least
// wins. For `smallest` they are the value and the row. For `largest` both are reversed. A missing value has
// the highest key, and a tie-breaker above those of all values.
template <bool kLargest>
struct KeyedRows : Prepared, FoldInput<LeastPair> {
  static constexpr int64_t kFirstMissing = int64_t{kMaxRows} + 1;
  // It is its own inverse.
  static int64_t tie_breaker(size_t row) { return static_cast<int64_t>(kLargest ? kMaxRows - row : row); }

  explicit KeyedRows(const Column& column) {
    adopt(Buffer<Two<int64_t>>(column.size()));
    parallel_blocks(column.size(), [&](size_t begin, size_t count) {
      int64_t keys[kBlockRows];
      uint8_t is_missing[kBlockRows];
      read_ordinals(column, begin, count, keys, is_missing);
      Two<int64_t>* out = &own[begin];
      for (size_t i = 0; i < count; ++i) out[i] = {kLargest ? ~keys[i] : keys[i], tie_breaker(begin + i)};
      if (!std::memchr(is_missing, 1, count)) return;
      for (size_t i = 0; i < count; ++i) {
        if (is_missing[i]) out[i] = {INT64_MAX, kFirstMissing + out[i].second};
      }
    });
  }
};

template <bool kLargest>
Pick pick_by_value(BlockFold& fold, AggregateCache& cache, const Column& column, Pick::Missing missing) {
  using Keyed = KeyedRows<kLargest>;
  Totals<LeastPair>& least = fold.totals<LeastPair>(cache.get<Keyed>(column));
  const int64_t limit = missing == Pick::Missing::skipped ? Keyed::kFirstMissing : 2 * Keyed::kFirstMissing;
  return {&least, [&least, limit](const MatchBlock& block, Row* picked) {
            const Two<int64_t>* best = least.of(block);
            for (size_t i = 0, rows = block.rows(); i < rows; ++i) {
              const auto tie_breaker = static_cast<size_t>(best[i].second) % Keyed::kFirstMissing;
              picked[i] = best[i].second < limit ? Keyed::tie_breaker(tie_breaker) : kNoRow;
            }
          }};
}

// Rows without a value have no rank.
struct RanksInOrder : Prepared, FoldInput<LowestRank> {
  RanksInOrder(const Column& column, std::span<const SortColumn> order, bool backwards)
      : row_of_rank(rows_in_order(order)) {
    if (backwards) std::ranges::reverse(row_of_rank);
    const Buffer<uint8_t> missing = missing_flags(column);
    adopt(Buffer<uint32_t>(column.size()));
    parallel_blocks(column.size(), [&](size_t begin, size_t count) {
      for (size_t rank = begin; rank < begin + count; ++rank)
        own[row_of_rank[rank]] = missing[row_of_rank[rank]] ? LowestRank::kNeutral : rank;
    });
  }
  Buffer<Row> row_of_rank;
};

// A rank of `limit` or more picks no row.
Pick pick_lowest_rank(BlockFold& fold, std::shared_ptr<const FoldInput<LowestRank>> input,
                      std::shared_ptr<const Buffer<Row>> row_of_rank, size_t limit) {
  Totals<LowestRank>& lowest = fold.totals(std::move(input));
  return {&lowest,
          [&lowest, row_of_rank = std::move(row_of_rank), limit](const MatchBlock& block, Row* picked) {
            const uint32_t* ranks = lowest.of(block);
            const Row* order = row_of_rank->data();
            for (size_t i = 0, rows = block.rows(); i < rows; ++i)
              picked[i] = ranks[i] < limit ? order[ranks[i]] : kNoRow;
          }};
}

template <class Ranks>
Pick pick_by(BlockFold& fold, AggregateCache& cache, const Column& column, Pick::Missing missing) {
  const std::shared_ptr<const Ranks> ranks = cache.get<Ranks>(column);
  const size_t limit = missing == Pick::Missing::skipped ? ranks->ranking.present : column.size();
  return pick_lowest_rank(fold, ranks, {ranks, &ranks->ranking.order}, limit);
}

template <Rule kRule>
Pick pick_by_position(BlockFold& fold, AggregateCache& cache, const Column* column, size_t right_rows,
                      Pick::Missing missing) {
  if (column && may_have_missing(*column))
    return pick_by<RanksOfColumn<kRule>>(fold, cache, *column, missing);
  return pick_by<RanksOfPosition<kRule>>(fold, cache, row_numbers("", right_rows), missing);
}

}  // namespace

Pick add_pick(BlockFold& fold, AggregateCache& cache, Rule rule, const Column* column, size_t right_rows,
              Pick::Missing missing) {
  switch (rule) {
    case Rule::smallest:
      if (has_ordinals(*column)) return pick_by_value<false>(fold, cache, *column, missing);
      return pick_by<RanksOfColumn<Rule::smallest>>(fold, cache, *column, missing);
    case Rule::largest:
      if (has_ordinals(*column)) return pick_by_value<true>(fold, cache, *column, missing);
      return pick_by<RanksOfColumn<Rule::largest>>(fold, cache, *column, missing);
    case Rule::last:
      return pick_by_position<Rule::last>(fold, cache, column, right_rows, missing);
    default:
      return pick_by_position<Rule::first>(fold, cache, column, right_rows, missing);
  }
}

Pick add_pick(BlockFold& fold, AggregateCache& cache, const std::shared_ptr<const Ranking>& ranking) {
  return pick_lowest_rank(fold, cache.get<GivenRanks>(ranking), {ranking, &ranking->order},
                          ranking->order.size());
}

Pick add_pick_in_order(BlockFold& fold, AggregateCache& cache, const Column& values,
                       std::span<const SortColumn> order, bool is_last) {
  std::string name = fmt::format("{} of {} by", is_last ? "last" : "first", values.name);
  for (const SortColumn& key : order)
    name += fmt::format(" {} {},", key.values.name, key.descending ? "desc" : "asc");
  const std::shared_ptr<const RanksInOrder> ranks =
      cache.get_named<RanksInOrder>(name, values, order, is_last);
  return pick_lowest_rank(fold, ranks, {ranks, &ranks->row_of_rank}, values.size());
}

}  // namespace condjoin
