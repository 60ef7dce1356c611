#include "aggregate/pick.hpp"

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

// A rank of `limit` or more picks no row.
Pick pick_lowest_rank(BlockFold& fold, std::shared_ptr<const FoldInput<LowestRank>> input,
                      std::shared_ptr<const Ranking> ranking, size_t limit) {
  Totals<LowestRank>& lowest = fold.totals(std::move(input));
  return {&lowest, [&lowest, ranking = std::move(ranking), limit](const MatchBlock& block, Row* picked) {
            const uint32_t* ranks = lowest.of(block);
            const Row* order = ranking->order.data();
            for (size_t i = 0, rows = block.rows(); i < rows; ++i)
              picked[i] = ranks[i] < limit ? order[ranks[i]] : kNoRow;
          }};
}

template <class Ranks>
Pick pick_by(BlockFold& fold, AggregateCache& cache, const Column& column, Pick::Missing missing) {
  const std::shared_ptr<const Ranks> ranks = cache.get<Ranks>(column);
  const size_t limit = missing == Pick::Missing::skipped ? ranks->ranking.present : column.size();
  return pick_lowest_rank(fold, ranks, {ranks, &ranks->ranking}, limit);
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
      return pick_by<RanksOfColumn<Rule::smallest>>(fold, cache, *column, missing);
    case Rule::largest:
      return pick_by<RanksOfColumn<Rule::largest>>(fold, cache, *column, missing);
    case Rule::last:
      return pick_by_position<Rule::last>(fold, cache, column, right_rows, missing);
    default:
      return pick_by_position<Rule::first>(fold, cache, column, right_rows, missing);
  }
}

Pick add_pick(BlockFold& fold, AggregateCache& cache, const std::shared_ptr<const Ranking>& ranking) {
  return pick_lowest_rank(fold, cache.get<GivenRanks>(ranking), ranking, ranking->order.size());
}

}  // namespace condjoin
