#include "index/kd_order.hpp"

namespace condjoin {
namespace {

constexpr size_t kPartsOfSplit = 4;
constexpr size_t kQuantiles = 1024;
constexpr size_t kSampledRows = 12;
constexpr size_t kRowsOfTask = 8192;

struct Stretch {
  size_t begin, end, depth;
};

template <class Key>
class KdSorter {
 public:
  KdSorter(const RightKeys& right, std::span<const size_t> dimensions)
      : rows_(right.sorted()), packed_(rows_.size()) {
    for (const size_t d : dimensions) {
      Along& along = dimensions_.emplace_back(Along{static_cast<const Key*>(right.keys()[d].data)});
      const size_t count = std::min(kQuantiles, rows_.size() / 8);
      for (size_t i = 0; i < count; ++i)
        along.quantiles.push_back(along.keys[rows_[scattered(i, rows_.size())]]);
      sort_numbers(along.quantiles);
    }
    std::vector<Stretch> large;
    for (size_t group = 0; group < right.group_count(); ++group)
      add(right.group_starts()[group], right.group_starts()[group + 1], 0, large);
    // Large stretches are split a level at a time, until there are enough for all threads.
    while (!large.empty()) {
      const size_t grain = 1 + large.size() / 256;
      std::vector<std::vector<Stretch>> parts(ceil_div(large.size(), grain));
      parallel_ranges(large.size(), grain, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i)
          large[i].end - large[i].begin > kRowsOfTask ? split(large[i], parts[begin / grain])
                                                      : finish(large[i]);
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

  // The dimension in which the stretch covers the most of the table, measured in quantiles, since units
  // differ. Near ties go round, so that no dimension is starved.
  const Key* widest(const Stretch& stretch) const {
    const Key* best = dimensions_[stretch.depth % dimensions_.size()].keys;
    size_t best_spread = 0;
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
      const size_t spread = 1 + (std::ranges::upper_bound(along.quantiles, most) -
                                 std::ranges::lower_bound(along.quantiles, least));
      if (2 * spread > 3 * best_spread) {
        best = along.keys;
        best_spread = spread;
      }
    }
    return best;
  }

  // Sorting by the top 32 bits of the stretch's range is enough: the order only makes blocks compact.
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
    const int shift = std::max<int>(std::bit_width(most - least), 32) - 32;
    for (size_t i = 0; i < packed.size(); ++i) packed[i] = (packed[i] - least) >> shift << 32 | rows[i];
    sort_numbers(packed);
    std::ranges::copy(packed, rows);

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
  std::vector<Along> dimensions_;
};

}  // namespace

Buffer<Row> kd_order(const RightKeys& right, std::span<const size_t> dimensions) {
  return right.wide ? KdSorter<uint64_t>(right, dimensions).take_rows()
                    : KdSorter<uint32_t>(right, dimensions).take_rows();
}

}  // namespace condjoin
