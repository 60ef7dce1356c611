#include "index/kd_order.hpp"

namespace condjoin {
namespace {

constexpr size_t kPartsOfSplit = 4;
// Dimensions with different units are compared by how many keys of a sample a stretch spans.
constexpr size_t kQuantiles = 1024;
constexpr size_t kRowsPerQuantile = 8;
// A stretch's extent is judged from this many of its rows.
constexpr size_t kSampledRows = 12;
// One thread takes a stretch of at most this many rows all the way down to its leaves.
constexpr size_t kRowsOfTask = 8192;
constexpr size_t kMostTasksOfLevel = 256;
// A dimension is split out of turn only if it is this many times wider.
constexpr double kClearlyWider = 1.5;

struct Stretch {
  size_t begin, end, depth;
};

template <class Key>
class KdSorter {
 public:
  KdSorter(Buffer<Row> rows, std::span<const uint32_t> group_starts, const KdSpace& space)
      : rows_(std::move(rows)), packed_(rows_.size()), coordinate_of_(space.coordinate_of) {
    for (const KeyArray& keys : space.keys) {
      Along& along = dimensions_.emplace_back(Along{static_cast<const Key*>(keys.data)});
      const size_t count = std::min(kQuantiles, rows_.size() / kRowsPerQuantile);
      for (size_t i = 0; i < count; ++i)
        along.quantiles.push_back(along.keys[rows_[scattered(i, rows_.size())]]);
      sort_numbers(along.quantiles);
    }
    std::vector<Stretch> large;
    for (size_t group = 0; group + 1 < group_starts.size(); ++group)
      add(group_starts[group], group_starts[group + 1], 0, large);
    // Large stretches are split a level at a time, until there are enough for all threads.
    while (!large.empty()) {
      const size_t grain = 1 + large.size() / kMostTasksOfLevel;
      std::vector<std::vector<Stretch>> parts(ceil_div(large.size(), grain));
      parallel_ranges(large.size(), grain, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          if (large[i].end - large[i].begin > kRowsOfTask) {
            split(large[i], parts[begin / grain]);
          } else {
            finish(large[i]);
          }
        }
      });
      large.clear();
      for (const auto& some : parts) large.insert(large.end(), some.begin(), some.end());
    }
  }

  Buffer<Row> take_rows() { return std::move(rows_); }

 private:
  struct Along {
    const Key* keys;
    std::vector<Key> quantiles;
  };

  // A stretch that fits in a leaf needs no order.
  static void add(size_t begin, size_t end, size_t depth, std::vector<Stretch>& out) {
    if (end - begin > kLeafRows) out.push_back({begin, end, depth});
  }

  void finish(const Stretch& whole) {
    for (std::vector<Stretch> pending{whole}; !pending.empty();) {
      const Stretch stretch = pending.back();
      pending.pop_back();
      split(stretch, pending);
    }
  }

  // In quantiles, unless the dimensions have one unit.
  double spread_of(const Along& along, Key least, Key most) const {
    if (coordinate_of_) return coordinate_of_(most) - coordinate_of_(least);
    return static_cast<double>(1 + (std::ranges::upper_bound(along.quantiles, most) -
                                    std::ranges::lower_bound(along.quantiles, least)));
  }

  // The dimension in which the stretch covers the most of the table. Near ties go round, so that no dimension
  // is starved.
  const Key* widest(const Stretch& stretch) const {
    const Key* best = dimensions_[stretch.depth % dimensions_.size()].keys;
    double best_spread = 0;
    for (size_t turn = 0; turn < dimensions_.size(); ++turn) {
      const Along& along = dimensions_[(stretch.depth + turn) % dimensions_.size()];
      Key least = ~Key{0}, most = 0;
      for (size_t i = 0; i < kSampledRows; ++i) {
        const Key key =
            along.keys[rows_[stretch.begin + i * (stretch.end - stretch.begin - 1) / (kSampledRows - 1)]];
        least = std::min(least, key);
        most = std::max(most, key);
      }
      if (least == most) continue;
      const double spread = spread_of(along, least, most);
      if (spread > (coordinate_of_ ? 1 : kClearlyWider) * best_spread) {
        best = along.keys;
        best_spread = spread;
      }
    }
    return best;
  }

  // Sorts the stretch along its widest dimension, and appends its parts to `out`.
  void split(const Stretch& stretch, std::vector<Stretch>& out) {
    const Key* keys = widest(stretch);
    const std::span<uint64_t> packed(&packed_[stretch.begin], &packed_[stretch.end]);
    Row* rows = &rows_[stretch.begin];
    Key least = ~Key{0}, most = 0;
    for (size_t i = 0; i < packed.size(); ++i) {
      const Key key = packed[i] = keys[rows[i]];
      least = std::min(least, key);
      most = std::max(most, key);
    }
    // Each word gets the top 32 bits of a key's distance from the least, above the row. So coarse a key is
    // enough, because the order only makes blocks compact.
    const int shift = std::max<int>(std::bit_width(most - least), 32) - 32;
    for (size_t i = 0; i < packed.size(); ++i) packed[i] = (((packed[i] - least) >> shift) << 32) | rows[i];
    sort_numbers(packed);
    std::ranges::copy(packed, rows);  // keeps the low half of each word

    // The cuts fall between nodes of the tree: the largest nodes of which the stretch is as long as two.
    size_t unit = kLeafRows;
    while (2 * unit * kFanOut <= packed.size()) unit *= kFanOut;
    const size_t first = stretch.begin / unit, units = ceil_div(stretch.end, unit) - first,
                 parts = std::min(units, kPartsOfSplit);
    const auto edge = [&](size_t part) {
      return std::clamp((first + part * units / parts) * unit, stretch.begin, stretch.end);
    };
    for (size_t part = 0; part < parts; ++part) add(edge(part), edge(part + 1), stretch.depth + 1, out);
  }

  Buffer<Row> rows_;
  Buffer<uint64_t> packed_;
  double (*coordinate_of_)(uint64_t);
  std::vector<Along> dimensions_;
};

}  // namespace

Buffer<Row> kd_order(Buffer<Row> rows, std::span<const uint32_t> group_starts, const KdSpace& space) {
  if (space.keys.empty()) return rows;
  return space.keys[0].wide ? KdSorter<uint64_t>(std::move(rows), group_starts, space).take_rows()
                            : KdSorter<uint32_t>(std::move(rows), group_starts, space).take_rows();
}

Buffer<Row> kd_order(const RightKeys& right, std::span<const size_t> dimensions) {
  KdSpace space;
  for (const size_t d : dimensions) space.keys.push_back(right.keys()[d]);
  return kd_order(right.sorted(), right.group_starts(), space);
}

}  // namespace condjoin
