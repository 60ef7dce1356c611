// Choosing a placement from samples of both sides:
// 1. Weigh the equality keys. A heavy key gets tiles in proportion to its rows.
// 2. Stripe every heavy key by each possible cut, and keep the cut that costs least in all.
// 3. Pack the tiles, and then the buckets of the light keys, into the shards.
#include <cmath>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "base/parallel.hpp"
#include "base/sample.hpp"
#include "kernels/gather.hpp"
#include "partition/key_hash.hpp"
#include "partition/striping.hpp"

namespace condjoin {
namespace {

// 256 sampled rows a shard estimate its size to about 6%, which is 1 / sqrt(256).
constexpr size_t kSampledPerShard = 256, kLeastSampled = 8192, kMostSampled = size_t{1} << 19;
// A key is heavy from this share of a shard, if it was sampled often enough to tell.
constexpr double kHeavyShare = 0.25;
constexpr size_t kLeastSightings = 4;
// Tiles of half a shard pack evenly.
constexpr double kTilesPerShard = 2;
// Many small buckets can fill the gaps that tiles leave.
constexpr size_t kBucketsPerShard = 16;

// One value of the equality keys, as the samples show it.
struct Key {
  uint64_t hash = 0;
  std::vector<Row> left, right;  // sampled rows
  double weight = 0;             // estimated rows of both whole tables
  size_t tiles = 1;
};

struct Keys {
  std::vector<Key> heavy;  // heaviest first
  double light_weight = 0;
};

Keys weigh_keys(const Conditions& conditions, const Sample& left, const Sample& right, size_t shards) {
  std::unordered_map<uint64_t, Key> seen;
  double total = 0;
  for (const Side side : {Side::left, Side::right}) {
    const Sample &own = side == Side::left ? left : right, &partner = side == Side::left ? right : left;
    const Buffer<uint64_t> hashes = hash_keys(conditions, side, own.keys, partner.keys);
    for (Row row = 0; row < hashes.size(); ++row) {
      if (hashes[row] == kNoHash) continue;
      Key& key = seen[hashes[row]];
      key.hash = hashes[row];
      (side == Side::left ? key.left : key.right).push_back(row);
      key.weight += own.weights[row];
      total += own.weights[row];
    }
  }
  Keys keys;
  for (auto& [hash, key] : seen) {
    const double share = key.weight / total * static_cast<double>(shards);
    if (share < kHeavyShare || key.left.size() + key.right.size() < kLeastSightings) {
      keys.light_weight += key.weight;
      continue;
    }
    if (share > 1) key.tiles = std::min(shards, static_cast<size_t>(std::ceil(kTilesPerShard * share)));
    keys.heavy.push_back(std::move(key));
  }
  std::ranges::sort(keys.heavy, std::greater(),
                    [](const Key& key) { return std::pair(key.weight, key.hash); });
  return keys;
}

// What one cut would do with the heavy keys.
struct Trial {
  Cut cut;
  std::vector<Striping> stripings;  // by heavy key
  double cost = 0;
};

Trial try_cut(const Conditions& conditions, const Cut& cut, const Sample& left, const Sample& right,
              std::span<const Key> heavy) {
  const Footprints of_left = find_footprints(conditions, cut, left.keys, right.keys, Side::left, left.keys),
                   of_right =
                       find_footprints(conditions, cut, left.keys, right.keys, Side::right, right.keys);
  Trial trial{cut};
  for (const Key& key : heavy) {
    const KeySample on_left{key.left, of_left, left.weights}, on_right{key.right, of_right, right.weights};
    trial.stripings.push_back(cut.owner == Side::left ? choose_striping(on_left, on_right, key.tiles)
                                                      : choose_striping(on_right, on_left, key.tiles));
    trial.cost += trial.stripings.back().cost;
  }
  return trial;
}

// Greedy load balancing by the longest-processing-time rule: the largest item goes to the emptiest shard.
class Packer {
 public:
  explicit Packer(size_t shards) {
    for (uint32_t shard = 0; shard < shards; ++shard) emptiest_.emplace(0, shard);
  }

  // A different shard for each of the sizes, which are no more than the shards. O(log shards) for each.
  std::vector<uint32_t> place(std::span<const double> sizes) {
    std::vector<uint32_t> largest_first(sizes.size()), shards(sizes.size());
    std::iota(largest_first.begin(), largest_first.end(), 0);
    std::ranges::stable_sort(largest_first, std::greater(), [&](uint32_t item) { return sizes[item]; });
    std::vector<Fill> filled;
    for (const uint32_t item : largest_first) {
      shards[item] = emptiest_.top().second;
      filled.emplace_back(emptiest_.top().first + sizes[item], shards[item]);
      emptiest_.pop();
    }
    for (const Fill& fill : filled) emptiest_.push(fill);
    return shards;
  }

 private:
  using Fill = std::pair<double, uint32_t>;  // the rows so far, and the shard's number
  std::priority_queue<Fill, std::vector<Fill>, std::greater<>> emptiest_;
};

std::vector<double> tile_sizes(const Striping& striping) {
  std::vector<double> sizes;
  for (size_t stripe = 0; stripe < striping.grids.size(); ++stripe) {
    const Grid& grid = striping.grids[stripe];
    sizes.insert(sizes.end(), grid.tiles(), grid.tile_rows(striping.loads[stripe]));
  }
  return sizes;
}

// Of the samples, keeps only the rows that splits name.
void keep_marks(Placement& placement, const Table& left, const Table& right) {
  std::vector<Row> marks;
  for (Region& region : placement.regions) {
    for (Split& split : region.splits) {
      for (Row* row : {&split.start, &split.end}) {
        marks.push_back(*row);
        *row = marks.size() - 1;
      }
    }
  }
  const std::span<const Row> all(marks), none;
  placement.left = take(left, placement.cut.owner == Side::left ? all : none);
  placement.right = take(right, placement.cut.owner == Side::right ? all : none);
}

}  // namespace

// A stratified sample: one row from each of as many equal stretches, so that sorted data is covered evenly.
Buffer<Row> rows_to_sample(size_t rows, size_t partitions, size_t shards) {
  const size_t wanted = std::clamp(kSampledPerShard * shards, kLeastSampled, kMostSampled);
  Buffer<Row> picked(std::min(rows, ceil_div(wanted, partitions)));
  for (size_t i = 0; i < picked.size(); ++i) picked[i] = stratified(i, picked.size(), rows);
  return picked;
}

Placement plan_placement(const Conditions& conditions, const Sample& left, const Sample& right,
                         size_t shards) {
  const Keys keys = weigh_keys(conditions, left, right, shards);
  Trial best{.cost = INFINITY};
  for (const Cut& cut : possible_cuts(conditions, left.keys, right.keys)) {
    Trial trial = try_cut(conditions, cut, left, right, keys.heavy);
    if (trial.cost < best.cost) best = std::move(trial);
  }
  Placement placement{static_cast<uint32_t>(shards), best.cut};
  Packer packer(shards);
  for (size_t i = 0; i < keys.heavy.size(); ++i) {
    const Striping& striping = best.stripings[i];
    placement.regions.push_back(
        {keys.heavy[i].hash, striping.splits, striping.grids, packer.place(tile_sizes(striping))});
  }
  std::ranges::sort(placement.regions, {}, &Region::hash);
  const size_t buckets = kBucketsPerShard * shards;
  const double bucket_size = std::max(keys.light_weight, 1.0) / static_cast<double>(buckets);
  for (size_t bucket = 0; bucket < buckets; ++bucket)
    placement.bucket_shards.push_back(packer.place({&bucket_size, 1})[0]);
  keep_marks(placement, left.keys, right.keys);
  return placement;
}

}  // namespace condjoin
