#include "index/pick_tree.hpp"

#include <bit>
#include <limits>

#include "expr/float_order.hpp"

namespace condjoin {
namespace {

// Adding it turns signed integers into unsigned ones in the same order.
constexpr uint64_t kSignOffset = uint64_t{1} << 63;

// The entries of the layer below that one entry of this layer covers.
size_t fan_out_of(size_t layer) { return layer == 1 ? kLeafRows : kFanOut; }

double real_of_key(uint64_t key) { return float_of(static_cast<int64_t>(key - kSignOffset)); }

template <class KeyOf>
Buffer<uint64_t> make_keys(size_t rows, const KeyOf& key_of) {
  Buffer<uint64_t> keys(rows);
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    for (size_t row = begin; row < begin + count; ++row) keys[row] = key_of(row);
  });
  return keys;
}

// Leaves are compact both in the conditions' dimensions and in the coordinates.
Buffer<Row> order_rows(const RightKeys& right, const Distance* distance,
                       std::span<const CoordinateColumn> columns) {
  KdSpace space;
  for (size_t d = 0; d < right.dimensions(); ++d) space.keys.push_back(right.keys()[d]);
  std::vector<Buffer<uint64_t>> made;
  if (distance) {
    for (KeyArray& keys : space.keys) {
      if (!keys.wide)
        keys = {made.emplace_back(make_keys(right.rows, [&](size_t row) { return keys[row]; })).data(), true};
    }
    const bool are_reals = distance->arithmetic != Distance::Arithmetic::integer;
    for (const CoordinateColumn& column : columns) {
      made.push_back(make_keys(right.rows, [=, values = column.data()](size_t row) {
        return kSignOffset + (are_reals ? ordinal_of(std::bit_cast<double>(values[row])) : values[row]);
      }));
      space.keys.push_back({made.back().data(), true});
    }
    const bool is_map = distance->kind == Distance::Kind::straight || distance->kind == Distance::Kind::arc;
    if (is_map && right.dimensions() == 0) space.coordinate_of = real_of_key;
  }
  return kd_order(right.sorted(), right.group_starts(), space);
}

}  // namespace

TreeRanks::TreeRanks(Buffer<uint32_t> by_position, size_t levels) : most_(1) {
  least_.push_back(std::move(by_position));
  for (size_t layer = 1; layer <= levels; ++layer) {
    const size_t children = least_.back().size();
    least_.emplace_back(ceil_div(children, fan_out_of(layer)), kAbsentRank);
    most_.emplace_back(least_.back().size(), 0);
    for_each_node(children, fan_out_of(layer), [&](size_t node, size_t, size_t) { summarize(layer, node); });
  }
}

bool TreeRanks::summarize(size_t layer, size_t node) {
  const size_t begin = node * fan_out_of(layer),
               end = std::min(begin + fan_out_of(layer), least_[layer - 1].size());
  const uint32_t *lows = least(layer - 1), *highs = most(layer - 1);
  uint32_t low = kAbsentRank, high = 0;
  for (size_t child = begin; child < end; ++child) {
    low = std::min(low, lows[child]);
    high = std::max(high, lows[child] == kAbsentRank ? 0 : highs[child]);
  }
  const bool changed = low != least_[layer][node] || high != most_[layer][node];
  least_[layer][node] = low;
  most_[layer][node] = high;
  return changed;
}

void TreeRanks::remove(size_t position) {
  least_[0][position] = kAbsentRank;
  size_t node = position;
  for (size_t layer = 1; layer < least_.size(); ++layer) {
    node /= fan_out_of(layer);
    if (!summarize(layer, node)) return;
  }
}

PickTree::PickTree(std::shared_ptr<const RightKeys> right, std::shared_ptr<const Ranking> ranking,
                   const Distance* distance)
    : right_(std::move(right)),
      ranking_(std::move(ranking)),
      coordinates_(distance ? distance->right.size() : 0) {
  Buffer<uint8_t> missing(right_->rows, 0);
  std::vector<CoordinateColumn> columns;
  for (size_t c = 0; c < coordinates_; ++c)
    columns.emplace_back(distance->right[c], right_->rows, missing.data());
  order_ = std::make_shared<RowOrder>(order_rows(*right_, distance, columns), false);
  const Buffer<Row>& rows = order_->rows;
  boxes_ = std::make_unique<Tree>(*right_, rows, nullptr);

  Buffer<uint32_t> ranks(rows.size());
  parallel_blocks(rows.size(), [&](size_t begin, size_t count) {
    for (size_t at = begin; at < begin + count; ++at)
      ranks[at] = missing[rows[at]] ? kAbsentRank : ranking_->ranks[rows[at]];
  });
  ranks_ = std::make_unique<TreeRanks>(std::move(ranks), boxes_->levels.size());
  if (!distance) return;
  distance->arithmetic == Distance::Arithmetic::integer ? add_extents<int64_t>(columns)
                                                        : add_extents<double>(columns);
}

template <class Number>
void PickTree::add_extents(std::span<const CoordinateColumn> columns) {
  for (const CoordinateColumn& column : columns) {
    const Coordinate* values = storage_.emplace_back(permute(column.data(), order_->rows)).data();
    extents_.push_back({values, values});
  }
  size_t children = order_->size;
  for (size_t layer = 1; layer <= boxes_->levels.size(); ++layer) {
    const size_t nodes = ceil_div(children, fan_out_of(layer));
    const uint32_t* ranks = ranks_->least(layer - 1);
    for (size_t c = 0; c < coordinates_; ++c) {
      const Extent below = extents(layer - 1)[c];
      Coordinate* least = storage_.emplace_back(nodes).data();
      Coordinate* most = storage_.emplace_back(nodes).data();
      for_each_node(children, fan_out_of(layer), [=](size_t node, size_t begin, size_t end) {
        Number low = std::numeric_limits<Number>::max(), high = std::numeric_limits<Number>::lowest();
        for (size_t child = begin; child < end; ++child) {
          if (ranks[child] == kAbsentRank) continue;
          low = std::min(low, std::bit_cast<Number>(below.least[child]));
          high = std::max(high, std::bit_cast<Number>(below.most[child]));
        }
        least[node] = std::bit_cast<Coordinate>(low);
        most[node] = std::bit_cast<Coordinate>(high);
      });
      extents_.push_back({least, most});
    }
    children = nodes;
  }
}

TreeRanks PickTree::ranks_without(const TakenRows& taken) const {
  Buffer<uint32_t> ranks(order_->size);
  const uint32_t* all = ranks_->least(0);
  parallel_blocks(ranks.size(), [&](size_t begin, size_t count) {
    for (size_t at = begin; at < begin + count; ++at)
      ranks[at] = taken.has(order_->rows[at]) ? kAbsentRank : all[at];
  });
  return {std::move(ranks), boxes_->levels.size()};
}

}  // namespace condjoin
