// Think of intervals sorted by start. Those that start early enough are a prefix, and the running maximum of
// the ends says where in it the first that ends late enough is: only the rows in between are tested. One long
// interval would hold that maximum up for all after it, so rows that reach far past their neighbours move to
// a further layer, which is searched the same way. Nothing here measures a length: any two one-sided
// dimensions will do, each turned so that a greater "reach" passes more boxes.
#include "index/refine.hpp"
#include "index/right_index.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

constexpr size_t kMostLayers = 6;
constexpr size_t kStride = 16;  // the running maximum is kept at the last of each this many positions
constexpr size_t kSamples = 128;

// Rows sorted within groups. A row's reach is its key xor `turn`.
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
    if (size() < 8 * kStride) return 0;
    double tested = 0, found = 0;
    for (size_t sample = 0; sample < kSamples; ++sample) {
      const size_t at = scattered(sample, size()), start = *(std::ranges::upper_bound(starts, at) - 1);
      const size_t block =
          std::lower_bound(&highest[start / kStride], &highest[at / kStride], reach(at)) - highest.data();
      const size_t first = std::max(start, block * kStride), step = 1 + (at - first) / 256;
      tested += static_cast<double>(at - first) / kSamples;
      for (size_t i = first + step / 2; i < at; i += step)
        found += reach(i) >= reach(at) ? static_cast<double>(step) / kSamples : 0;
    }
    return tested > 96 + 16 * found ? static_cast<size_t>(24 + 6 * found) : 0;
  }

  struct Moved {
    Buffer<Row> rows;
    Buffer<Key> keys;
    std::vector<uint32_t> starts;
  };

  // Appends the rows that stay to `kept`, with their groups' starts, and returns the others.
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
    Candidates candidates[kMostLayers * kBlockRows + 1];
    refine(find_candidates(boxes, candidates), keys_, sorted_, boxes, goal, out);
  }

  size_t steps(const Boxes& boxes, Goal) const override {
    Candidates candidates[kMostLayers * kBlockRows + 1];
    size_t total = 0;
    for (const Candidates& range : find_candidates(boxes, candidates)) total += range.end - range.begin;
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

  std::span<const Candidates> find_candidates(const Boxes& boxes, Candidates* candidates) const {
    const size_t count = boxes.count;
    uint64_t last_keys[kBlockRows], too_short[kBlockRows];
    const uint64_t key_width = descending_ ? 0 : UINT64_MAX, turned = turn_ ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; ++i)
      last_keys[i] = boxes.low(sorted_)[i] + (boxes.width(sorted_)[i] & key_width);
    for (size_t i = 0; i < count; ++i)
      too_short[i] = ((boxes.low(reach_)[i] + (boxes.width(reach_)[i] & turned)) ^ turned) - 1;
    uint32_t begins[kMostLayers][kBlockRows], ends[kMostLayers][kBlockRows], blocks[kBlockRows],
        end_blocks[kBlockRows];
    for (size_t layer = 0; layer < layers(); ++layer) {
      uint32_t *begin = begins[layer], *end = ends[layer];
      group_ranges(boxes, {&starts_[layer * groups_], groups_ + 1}, begin, end_blocks);
      std::copy_n(begin, count, end);
      by_key_->skip_up_to(count, last_keys, end, end_blocks);
      // The answer is nearly always among the last 16 blocks, which one step searches.
      for (size_t i = 0; i < count; ++i) {
        const uint32_t first = begin[i] / kStride, last = end[i] / kStride,
                       near = std::max(last, first + 16) - 16;
        blocks[i] = highest_[near] <= static_cast<Key>(too_short[i]) ? near : first;
        end_blocks[i] = last;
      }
      by_reach_->skip_up_to(count, too_short, blocks, end_blocks);
      for (size_t i = 0; i < count; ++i) begin[i] = std::max<uint32_t>(begin[i], blocks[i] * kStride);
    }
    Candidates* next = candidates;
    for (size_t i = 0, used = layers(); i < count; ++i) {
      for (size_t layer = 0; layer < used; ++layer) add_candidates(next, i, begins[layer][i], ends[layer][i]);
    }
    return {candidates, next};
  }

  size_t groups_, sorted_, reach_;
  bool descending_;
  Key turn_;
  std::vector<uint32_t> starts_;
  KeyColumns keys_;
  Buffer<Key> highest_;
  std::optional<SortedSearch> by_key_, by_reach_;
};

}  // namespace

std::unique_ptr<RightIndex> make_interval_index(ArrangementPtr rows, std::span<const Dimension> dimensions,
                                                IntervalRoles roles, bool layered) {
  if (rows->right().wide)
    return std::make_unique<LayeredIntervals<uint64_t>>(*rows, dimensions, roles, layered);
  return std::make_unique<LayeredIntervals<uint32_t>>(*rows, dimensions, roles, layered);
}

}  // namespace condjoin
