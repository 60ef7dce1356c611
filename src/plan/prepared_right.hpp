// What has been built from one right table: keys, orders, indexes and summaries. Every join that is given it
// must be given that same table, but may have any conditions. Threads may share it.
#pragma once

#include "aggregate/cache.hpp"
#include "base/once.hpp"
#include "expr/pair_values.hpp"
#include "index/right_index.hpp"
#include "plan/statistics.hpp"
#include "plan/strategy.hpp"

namespace condjoin {

class CoordinateColumn;
class PickTree;

struct PreparedRight {
  // If `reused`, many left tables will come: what is built is kept, and plans take building to be nearly
  // free. Otherwise a thing lives only as long as it is in use.
  explicit PreparedRight(bool is_reused)
      : reused(is_reused),
        keys(reused ? Retention::keep : Retention::while_held),
        rankings(retention()),
        samples(retention()),
        arrangements(retention()),
        indexes(retention()),
        stored_parts(retention()),
        ranked_arrangements(retention()),
        pick_indexes(retention()),
        pick_trees(retention()),
        coordinates(retention()),
        aggregates(reused) {}
  PreparedRight(const PreparedRight&) = delete;
  PreparedRight& operator=(const PreparedRight&) = delete;

  // In these, `keys` is RightKeys::signature.
  struct RankingKey {
    // The signature of each value, and whether it descends.
    std::vector<std::pair<std::string, bool>> values;
    bool later_rows_first;
    bool with_ties;
    auto operator<=>(const RankingKey&) const = default;
  };
  struct SampleKey {
    std::string keys;
    std::optional<RankingKey> ranking;
    auto operator<=>(const SampleKey&) const = default;
  };
  struct ArrangementKey {
    std::string keys;
    // Nothing for the order of rows.
    std::optional<size_t> dimension;
    bool descending = false;
    auto operator<=>(const ArrangementKey&) const = default;
  };
  struct IndexKey {
    std::string keys;
    Strategy strategy;
    std::vector<size_t> dimensions;
    // Of those dimensions, where the index depends on them.
    std::vector<Shape> shapes;
    bool layered;
    std::optional<RankingKey> ranking;
    auto operator<=>(const IndexKey&) const = default;
  };
  struct PickKey {
    std::string keys;
    // What the rows are ordered or ranked by.
    std::string order;
    auto operator<=>(const PickKey&) const = default;
  };

  const bool reused;
  OnceMap<std::string, RightKeys> keys;
  OnceMap<RankingKey, Ranking> rankings;
  OnceMap<SampleKey, RightSample> samples;
  OnceMap<ArrangementKey, Arrangement> arrangements;
  OnceMap<IndexKey, RightIndex> indexes;
  StoredParts stored_parts;
  OnceMap<PickKey, Arrangement> ranked_arrangements;
  OnceMap<PickKey, RightIndex> pick_indexes;
  OnceMap<PickKey, PickTree> pick_trees;
  OnceMap<std::string, CoordinateColumn> coordinates;
  AggregateCache aggregates;

 private:
  // For all but the keys, whose numbers of groups the rest rely on.
  Retention retention() const { return reused ? Retention::recent : Retention::while_held; }
};

}  // namespace condjoin
