// The interval strategy, a form of the augmented interval list (AIList; Feng, Ratan and Sheffield, 2019).
//
// Think of intervals sorted by start. Those that start early enough are a prefix, and the running maximum of
// the ends says where in it the first that ends late enough is: only the rows in between are tested. One long
// interval would hold that maximum up for all after it, so rows that reach far past their neighbours move to
// a further layer, which is searched the same way. Nothing here measures a length: any two dimensions with
// one bound each will do, the second turned so that a greater "reach" passes more boxes.
//
// A left row costs two searches in each layer, and the tests. Those are usually a few for each match, but the
// layers are limited, so at worst they are the whole group.
#include "index/refine.hpp"
#include "index/right_index.hpp"
#include "index/run_kernels.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

constexpr size_t kMostLayers = Candidates::kMostPerBox;
// The running maximum is kept only at the last position of each block of this many.
constexpr int kStrideBits = 4;
constexpr size_t kStride = size_t{1} << kStrideBits;

// A layer is judged by searching it at kSamples of its own rows, with about kReadsOfSample reads for each.
constexpr size_t kLeastJudgedRows = 8 * kStride;
constexpr size_t kSamples = 128;
constexpr size_t kReadsOfSample = 256;
// It is split if a search tests more than this many rows, plus this many for each match.
constexpr double kToleratedTests = 96;
constexpr double kToleratedTestsPerMatch = 16;
// A row then moves if it reaches past the rows that lie this far on, plus this far for each match.
constexpr double kToleratedReach = 24;
constexpr double kToleratedReachPerMatch = 6;

// Rows sorted within groups, which begin at `starts`. A row's reach is its key xor `turn`, which is all ones
// where a lower key passes more boxes, and otherwise 0.
template <class Key>
struct Layer {
  const Row* rows;  // null if each is at its own position
  const Key* keys;
  Key turn;
  std::span<const uint32_t> starts;

  size_t size() const { return starts.back(); }
  Row row(size_t at) const { return rows ? rows[at] : at; }
  Key reach(size_t at) const { return keys[at] ^ turn; }

  Key highest_of(size_t begin, size_t end) const {
    Key most = 0;
    for (size_t i = begin; i < end; ++i) most = std::max(most, reach(i));
    return most;
  }

  // For the last position of each block, the greatest reach in its group so far.
  Buffer<Key> running_highest() const {
    Buffer<Key> highest(size() / kStride);
    parallel_ranges(highest.size(), kLightGrain / kStride, [&](size_t begin, size_t end) {
      for (size_t block = begin; block < end; ++block)
        highest[block] = highest_of(block * kStride, block * kStride + kStride);
    });
    for (size_t group = 0; group + 1 < starts.size(); ++group) {
      const size_t first = starts[group] / kStride, end = starts[group + 1] / kStride;
      if (first < end) highest[first] = highest_of(starts[group], (first + 1) * kStride);
      for (size_t block = first + 1; block < end; ++block)
        highest[block] = std::max(highest[block], highest[block - 1]);
    }
    return highest;
  }

  // How many positions a row may reach past before it is worth moving, or 0 if the layer is good as it is.
  // Compares the rows that a search must test with those that it finds, at sampled rows.
  size_t tolerated_reach(const Buffer<Key>& highest) const {
    if (size() < kLeastJudgedRows) return 0;
    double tested = 0, found = 0;
    for (size_t sample = 0; sample < kSamples; ++sample) {
      const size_t at = scattered(sample, size()), start = *(std::ranges::upper_bound(starts, at) - 1);
      const size_t block =
          std::lower_bound(&highest[start / kStride], &highest[at / kStride], reach(at)) - highest.data();
      const size_t first = std::max(start, block * kStride), step = 1 + (at - first) / kReadsOfSample;
      tested += static_cast<double>(at - first) / kSamples;
      for (size_t i = first + step / 2; i < at; i += step)
        found += reach(i) >= reach(at) ? static_cast<double>(step) / kSamples : 0;
    }
    const bool tests_too_many = tested > kToleratedTests + kToleratedTestsPerMatch * found;
    return tests_too_many ? static_cast<size_t>(kToleratedReach + kToleratedReachPerMatch * found) : 0;
  }

  struct Moved {
    Buffer<Row> rows;
    Buffer<Key> keys;
    std::vector<uint32_t> starts;
  };

  // Appends the rows that stay to `kept`, with their groups' starts, and returns the others. A row moves if
  // it reaches past any of the four that lie `tolerated` positions on: one alone might be long itself.
  Moved split(size_t tolerated, Row* kept, std::vector<uint32_t>& kept_starts) const {
    Moved moved{Buffer<Row>(size()), Buffer<Key>(size()), {0}};
    size_t stay = kept_starts.back(), go = 0;
    for (size_t group = 0; group + 1 < starts.size(); ++group) {
      const size_t end = starts[group + 1];
      size_t i = starts[group];
      for (; i + tolerated + 4 <= end; ++i) {
        const size_t later = i + tolerated;
        const bool far = reach(i) > std::min(std::min(reach(later), reach(later + 1)),
                                             std::min(reach(later + 2), reach(later + 3)));
        // The row is written to both lists and counted in one, which takes no branch.
        kept[stay] = moved.rows[go] = row(i);
        moved.keys[go] = keys[i];
        go += far;
        stay += !far;
      }
      for (; i < end; ++i) kept[stay++] = row(i);
      kept_starts.push_back(stay);
      moved.starts.push_back(go);
    }
    return moved;
  }
};

template <class Key>
class LayeredIntervals final : public RightIndex {
 public:
  LayeredIntervals(const Arrangement& arranged, std::span<const Dimension> dimensions, IntervalRoles roles,
                   bool layered)
      : groups_(arranged.right().group_count()),
        sorted_(roles.sorted),
        reach_(roles.reach),
        descending_(dimensions[sorted_].shape == Shape::from),
        turn_(dimensions[reach_].shape == Shape::up_to ? ~Key{0} : 0),
        starts_(arranged.right().group_starts().begin(), arranged.right().group_starts().end()),
        keys_(arranged.keys()) {
    order_ = arranged.order();
    highest_ = whole().running_highest();
    if (const size_t tolerated = layered ? whole().tolerated_reach(highest_) : 0) {
      order_ = std::make_shared<RowOrder>(in_layers(whole(), tolerated), false);
      keys_ = arranged.right().keys_at(order_->rows);
      highest_ = whole().running_highest();
    }
    by_key_.emplace(KeyView{keys_[sorted_]}, order_->size,
                    descending_ ? SortedSearch::Order::descending_in_stretches
                                : SortedSearch::ascending_in(starts_.size() - 1));
    by_reach_.emplace(KeyView{{highest_.data(), keys_.wide}}, highest_.size(),
                      SortedSearch::Order::ascending_in_stretches);
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    Candidates candidates;
    find_candidates(boxes, candidates);
    refine(candidates, keys_, sorted_, boxes, goal, out);
  }

  size_t steps(const Boxes& boxes, Goal) const override {
    Candidates candidates;
    find_candidates(boxes, candidates);
    size_t total = 0;
    for (size_t layer = 0; layer < layers(); ++layer) {
      for (size_t i = 0; i < boxes.count; ++i)
        total += candidates.ends[layer][i] - candidates.begins[layer][i];
    }
    return total;
  }

 private:
  Layer<Key> whole() const {
    return {order_->rows.data(), static_cast<const Key*>(keys_[reach_].data), turn_, starts_};
  }

  // Lays the layers out one after another, each with its own start for every group.
  Buffer<Row> in_layers(Layer<Key> layer, size_t tolerated) {
    Buffer<Row> rows(layer.size());
    std::vector<uint32_t> starts{0};
    typename Layer<Key>::Moved moved;
    for (size_t done = 1; done < kMostLayers && tolerated > 0; ++done) {
      moved = layer.split(tolerated, rows.data(), starts);
      layer = {moved.rows.data(), moved.keys.data(), turn_, moved.starts};
      tolerated = layer.tolerated_reach(layer.running_highest());
    }
    const uint32_t base = starts.back();
    std::copy_n(layer.rows, layer.size(), &rows[base]);
    for (size_t group = 1; group <= groups_; ++group) starts.push_back(base + layer.starts[group]);
    starts_ = std::move(starts);
    return rows;
  }

  size_t layers() const { return (starts_.size() - 1) / groups_; }

  // For each box and layer, the positions from the first block whose running maximum reaches the box, up to
  // the last row that passes in the sorted dimension.
  void find_candidates(const Boxes& boxes, Candidates& candidates) const {
    const size_t count = boxes.count;
    // Of each box: the last key of the sorted dimension that passes, in the index's order, and the greatest
    // reach that fails.
    alignas(64) uint64_t high_edges[kBlockRows], too_short[kBlockRows];
    if (!descending_) last_keys_of_boxes(boxes, sorted_, high_edges);
    const uint64_t* last_keys = descending_ ? boxes.low(sorted_) : high_edges;
    if (turn_) {
      last_keys_of_boxes(boxes, reach_, too_short);
      step_back({too_short, count}, turn_);
    } else {
      keys_before_boxes(boxes, reach_, too_short);
    }

    candidates.per_box = layers();
    // `limits` is where a search must stop: first as a position, and then as a block.
    alignas(64) uint32_t blocks[kBlockRows], limits[kBlockRows];
    for (size_t layer = 0; layer < layers(); ++layer) {
      uint32_t *begin = candidates.begins[layer], *end = candidates.ends[layer];
      group_ranges(boxes.row_groups(), {&starts_[layer * groups_], groups_ + 1}, begin, limits);
      std::copy_n(begin, count, end);
      by_key_->run({count, last_keys, end, limits});
      blocks_of({begin, count}, kStrideBits, blocks);
      blocks_of({end, count}, kStrideBits, limits);
      by_reach_->run({count, too_short, blocks, limits}, Expected::at_the_end);
      start_at_blocks({blocks, count}, kStrideBits, begin);
    }
  }

  size_t groups_;
  size_t sorted_, reach_;  // dimensions
  bool descending_;
  Key turn_;
  // Group g of layer k begins at starts_[k * groups_ + g].
  std::vector<uint32_t> starts_;
  KeyColumns keys_;
  Buffer<Key> highest_;
  std::optional<SortedSearch> by_key_, by_reach_;
};

}  // namespace

std::unique_ptr<RightIndex> make_interval_index(const ArrangementPtr& rows,
                                                std::span<const Dimension> dimensions, IntervalRoles roles,
                                                bool layered) {
  if (rows->right().wide)
    return std::make_unique<LayeredIntervals<uint64_t>>(*rows, dimensions, roles, layered);
  return std::make_unique<LayeredIntervals<uint32_t>>(*rows, dimensions, roles, layered);
}

}  // namespace condjoin
