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
        first_number_(partition << 32),
        hashes_(hash_keys(conditions, side, rows, side == Side::left ? placement.right : placement.left)),
        reaches_(find_reaches(conditions, placement.cut, placement.left, placement.right, side, rows)) {
    for (const Region& region : placement.regions) {
      stripes_.emplace_back(reaches_, of_owner_, region.splits);
      std::vector<size_t>& starts = first_tiles_.emplace_back(1, 0);
      for (const Grid& grid : region.grids) starts.push_back(starts.back() + grid.tiles());
    }
  }

  // Calls send(cell, row, repeated) for each copy of each row, in order of row.
  template <class Send>
  void for_each_copy(const Send& send) const {
    const std::vector<Region>& regions = placement_.regions;
    for (size_t row = 0; row < hashes_.size(); ++row) {
      if (row % kLightGrain == 0) check_interrupt();
      const uint64_t hash = hashes_[row];
      if (hash == kNoHash || !reaches_.can_match(row)) continue;
      const auto region = std::ranges::lower_bound(regions, hash, {}, &Region::hash);
      if (region != regions.end() && region->hash == hash) {
        spread(region - regions.begin(), row, send);
      } else {
        send(placement_.bucket_cells[hash % placement_.bucket_cells.size()], row, false);
      }
    }
  }

 private:
  template <class Send>
  void spread(size_t number, size_t row, const Send& send) const {
    const Region& region = placement_.regions[number];
    const auto [first, last] = stripes_[number].of(row);
    for (size_t stripe = first; stripe <= last; ++stripe) {
      const Grid& grid = region.grids[stripe];
      const uint32_t* cells = &region.cells[first_tiles_[number][stripe]];
      const size_t part = scattered(first_number_ + row, of_owner_ ? grid.owner_parts : grid.other_parts);
      for (size_t met = 0; met < (of_owner_ ? grid.other_parts : grid.owner_parts); ++met) {
        send(cells[of_owner_ ? part * grid.other_parts + met : met * grid.other_parts + part], row,
             stripe > first);
      }
    }
  }

  const Placement& placement_;
  bool of_owner_;
  size_t first_number_;
  Buffer<uint64_t> hashes_;
  Reaches reaches_;
  // By region.
  std::vector<Stripes> stripes_;
  std::vector<std::vector<size_t>> first_tiles_;
};

}  // namespace

Routes route(const Conditions& conditions, const Placement& placement, Side side, const Table& rows,
             size_t partition) {
  Routes routes{Buffer<uint64_t>(placement.cells + 1, 0)};
  if (rows.rows == 0) return routes;
  const Router router(conditions, placement, side, rows, partition);
  router.for_each_copy([&](uint32_t cell, size_t, bool) { ++routes.starts[cell + 1]; });
  std::partial_sum(routes.starts.begin(), routes.starts.end(), routes.starts.begin());
  routes.rows = Buffer<Row>(routes.starts[placement.cells]);
  routes.repeated = Buffer<uint8_t>(routes.rows.size());
  std::vector<uint64_t> next(routes.starts.begin(), routes.starts.end());
  // With a single operand the owner's rows are in one stripe, so no pair can meet twice.
  const bool may_meet_twice = placement.cut.start != placement.cut.end;
  router.for_each_copy([&](uint32_t cell, size_t row, bool repeated) {
    routes.repeated[next[cell]] = repeated && may_meet_twice;
    routes.rows[next[cell]++] = row;
  });
  return routes;
}

}  // namespace condjoin
