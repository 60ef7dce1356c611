// Sending one partition's rows to their shards, by a counting sort: one pass counts each shard's rows, and a
// second writes them. The cost is linear in the copies sent.
#include <numeric>

#include "base/parallel.hpp"
#include "partition/key_hash.hpp"
#include "partition/placement.hpp"

namespace condjoin {
namespace {

class Router {
 public:
  Router(const Conditions& conditions, const Placement& placement, Side side, const Table& rows,
         size_t partition)
      : placement_(placement),
        of_owner_(side == placement.cut.owner),
        first_number_(partition * (size_t{kNoRow} + 1)),
        hashes_(hash_keys(conditions, side, rows, side == Side::left ? placement.right : placement.left)),
        footprints_(find_footprints(conditions, placement.cut, placement.left, placement.right, side, rows)) {
    for (const Region& region : placement.regions) {
      stripes_.emplace_back(footprints_, of_owner_, region.splits);
      std::vector<size_t>& starts = first_tiles_.emplace_back(1, 0);
      for (const Grid& grid : region.grids) starts.push_back(starts.back() + grid.tiles());
    }
  }

  // Calls send(shard, row, repeated) for each copy of each row, in order of row.
  template <class Send>
  void for_each_copy(const Send& send) const {
    const std::vector<Region>& regions = placement_.regions;
    for (size_t row = 0; row < hashes_.size(); ++row) {
      if (row % kLightGrain == 0) check_interrupt();
      const uint64_t hash = hashes_[row];
      if (hash == kNoHash || !footprints_.can_match(row)) continue;
      const auto region = std::ranges::lower_bound(regions, hash, {}, &Region::hash);
      if (region != regions.end() && region->hash == hash) {
        spread(region - regions.begin(), row, send);
      } else {
        send(placement_.bucket_shards[hash % placement_.bucket_shards.size()], row, false);
      }
    }
  }

 private:
  // In each stripe that it reaches, a row joins one part of its side, and goes to every tile of that part.
  template <class Send>
  void spread(size_t number, size_t row, const Send& send) const {
    const Region& region = placement_.regions[number];
    const auto [first, last] = stripes_[number].of(row);
    for (size_t stripe = first; stripe <= last; ++stripe) {
      const Grid& grid = region.grids[stripe];
      const uint32_t* shards = &region.shards[first_tiles_[number][stripe]];
      const size_t own_parts = of_owner_ ? grid.owner_parts : grid.other_parts;
      const size_t opposite_parts = of_owner_ ? grid.other_parts : grid.owner_parts;
      const size_t part = scattered(first_number_ + row, own_parts);
      for (size_t met = 0; met < opposite_parts; ++met) {
        const size_t owner_part = of_owner_ ? part : met;
        const size_t other_part = of_owner_ ? met : part;
        send(shards[owner_part * grid.other_parts + other_part], row, stripe > first);
      }
    }
  }

  const Placement& placement_;
  bool of_owner_;
  size_t first_number_;  // with a row's position, a number that no row of another partition has
  Buffer<uint64_t> hashes_;
  Footprints footprints_;
  // By region: its stripes, and where each stripe's tiles start in Region::shards.
  std::vector<Stripes> stripes_;
  std::vector<std::vector<size_t>> first_tiles_;
};

}  // namespace

Routes route(const Conditions& conditions, const Placement& placement, Side side, const Table& rows,
             size_t partition) {
  Routes routes{Buffer<uint64_t>(placement.shards + 1, 0)};
  if (rows.rows == 0) return routes;
  const Router router(conditions, placement, side, rows, partition);
  router.for_each_copy([&](uint32_t shard, size_t, bool) { ++routes.starts[shard + 1]; });
  std::partial_sum(routes.starts.begin(), routes.starts.end(), routes.starts.begin());
  routes.rows = Buffer<Row>(routes.starts[placement.shards]);
  routes.repeated = Buffer<uint8_t>(routes.rows.size());
  std::vector<uint64_t> next(routes.starts.begin(), routes.starts.end());
  // With a single operand the owner's rows are in one stripe, so no pair can meet twice.
  const bool may_meet_twice = placement.cut.start != placement.cut.end;
  router.for_each_copy([&](uint32_t shard, size_t row, bool repeated) {
    routes.repeated[next[shard]] = repeated && may_meet_twice;
    routes.rows[next[shard]++] = row;
  });
  return routes;
}

}  // namespace condjoin
