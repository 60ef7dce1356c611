#include "partition/striping.hpp"

#include <numeric>

#include "base/parallel.hpp"

namespace condjoin {
namespace {

// A split's `end` is the least of this many rows' ends, so that one long interval does not move it.
constexpr size_t kEndNeighbours = 4;

// The owner's rows in order of start, each with the weight of both sides' rows at its place.
class Quantiles {
 public:
  Quantiles(const KeySample& owner, const KeySample& other) : footprints_(owner.footprints) {
    if (footprints_.from_mark.empty()) return;
    std::ranges::copy_if(owner.rows, std::back_inserter(rows_),
                         [&](Row row) { return footprints_.can_match(row); });
    if (rows_.empty()) return;
    const auto start_of = [&](Row row) { return footprints_.from[row]; };
    std::ranges::stable_sort(rows_, {}, start_of);
    for (const Row row : rows_) weights_.push_back(owner.weights[row]);
    for (const Row row : other.rows) {
      if (!other.footprints.can_match(row)) continue;
      // A row counts at the top of its footprint, or at the bottom if nothing bounds it above.
      const uint64_t to = other.footprints.to[row];
      const uint64_t place = to == UINT64_MAX ? other.footprints.from[row] : to;
      const size_t after = std::ranges::upper_bound(rows_, place, {}, start_of) - rows_.begin();
      weights_[std::max<size_t>(after, 1) - 1] += other.weights[row];
    }
    std::partial_sum(weights_.begin(), weights_.end(), weights_.begin());
  }

  // For at most that many stripes: equal values stay together.
  std::vector<Split> splits(size_t stripes) const {
    std::vector<Split> splits;
    for (size_t stripe = 1; stripe < stripes && !rows_.empty(); ++stripe) {
      const double weight = weights_.back() * static_cast<double>(stripe) / static_cast<double>(stripes);
      const size_t at = std::ranges::upper_bound(weights_, weight) - weights_.begin();
      if (at == rows_.size()) break;
      const Row previous = splits.empty() ? rows_[0] : splits.back().start;
      if (footprints_.from[rows_[at]] == footprints_.from[previous]) continue;
      const auto neighbours = std::span(rows_).subspan(at, std::min(kEndNeighbours, rows_.size() - at));
      splits.push_back(
          {rows_[at], std::ranges::min(neighbours, {}, [&](Row row) { return footprints_.to[row]; })});
    }
    return splits;
  }

 private:
  const Footprints& footprints_;
  std::vector<Row> rows_;
  std::vector<double> weights_;  // running totals
};

// The weight of the rows that reach each stripe, as the running sum of a difference array.
std::vector<double> reaching(const KeySample& sample, bool of_owner, std::span<const Split> splits) {
  const Stripes stripes(sample.footprints, of_owner, splits);
  std::vector<double> changes(splits.size() + 2);
  for (const Row row : sample.rows) {
    if (!sample.footprints.can_match(row)) continue;
    const auto [first, last] = stripes.of(row);
    changes[first] += sample.weights[row];
    changes[last + 1] -= sample.weights[row];
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

Striping try_splits(const KeySample& owner, const KeySample& other, std::vector<Split> splits, size_t tiles) {
  const std::vector<double> owners = reaching(owner, true, splits), others = reaching(other, false, splits);
  Striping striping{std::move(splits)};
  for (size_t stripe = 0; stripe <= striping.splits.size(); ++stripe)
    striping.loads.push_back({std::max(owners[stripe], 0.0), std::max(others[stripe], 0.0)});
  striping.grids = choose_grids(striping.loads, tiles);
  double fullest = 0;
  for (size_t stripe = 0; stripe < striping.grids.size(); ++stripe) {
    const double rows = striping.grids[stripe].tile_rows(striping.loads[stripe]);
    striping.cost += rows * static_cast<double>(striping.grids[stripe].tiles());
    fullest = std::max(fullest, rows);
  }
  striping.cost += fullest * static_cast<double>(tiles);
  return striping;
}

}  // namespace

// Narrow conditions are cheapest with a stripe for each tile, and broad ones with about the root of that.
// So each try has a quarter fewer stripes than the last, which makes O(log tiles) tries.
Striping choose_striping(const KeySample& owner, const KeySample& other, size_t tiles) {
  const Quantiles quantiles(owner, other);
  Striping best = try_splits(owner, other, {}, tiles);
  for (size_t stripes = tiles; stripes > 1; stripes = stripes * 3 / 4) {
    check_interrupt();
    std::vector<Split> splits = quantiles.splits(stripes);
    if (splits.empty()) continue;
    Striping tried = try_splits(owner, other, std::move(splits), tiles);
    if (tried.cost < best.cost) best = std::move(tried);
  }
  return best;
}

}  // namespace condjoin
