// Builds the tree of index/tree.hpp from the leaves up, and offers it as an index.
#include "index/right_index.hpp"
#include "index/tree.hpp"

namespace condjoin {
namespace {

// Adds the level over `children` nodes, or over that many rows if it is the first, and then those above it.
template <class Key>
void add_level(Tree& tree, size_t children) {
  const Tree::Level* below = tree.levels.empty() ? nullptr : &tree.levels.back();
  const size_t fan_out = below ? kFanOut : kLeafRows, nodes = ceil_div(children, fan_out),
               stride = ceil_div(nodes, kFanOut) * kFanOut;
  Tree::Level level{Buffer<std::byte>(2 * tree.keys.size() * stride * sizeof(Key)), stride};
  for (size_t d = 0; d < tree.keys.size(); ++d) {
    const Key* lows = below ? reinterpret_cast<const Key*>(below->bounds.data()) + 2 * d * below->stride
                            : static_cast<const Key*>(tree.keys[d].data);
    const Key* highs = below ? lows + below->stride : lows;
    Key* out = reinterpret_cast<Key*>(level.bounds.data()) + 2 * d * stride;
    for_each_node(children, fan_out, [=](size_t node, size_t begin, size_t end) {
      Key least = lows[begin], most = highs[begin];
      for (size_t i = begin; i < end; ++i) {
        least = std::min(least, lows[i]);
        most = std::max(most, highs[i]);
      }
      out[node] = least;
      out[stride + node] = most;
    });
  }
  if (!tree.ranks.empty()) {
    level.best_ranks = Buffer<uint32_t>(nodes);
    level.best_positions = Buffer<uint32_t>(nodes);
    const uint32_t* ranks = below ? below->best_ranks.data() : tree.ranks.data();
    for_each_node(children, fan_out, [&](size_t node, size_t begin, size_t end) {
      // The rank goes above the child's number, so that one minimum finds both without a branch.
      uint64_t best = UINT64_MAX;
      for (size_t i = begin; i < end; ++i) best = std::min(best, uint64_t{ranks[i]} << 32 | i);
      level.best_ranks[node] = best >> 32;
      const auto child = static_cast<uint32_t>(best);
      level.best_positions[node] = below ? below->best_positions[child] : child;
    });
  }
  tree.levels.push_back(std::move(level));
  if (nodes > 1) add_level<Key>(tree, nodes);
}

class TreeIndex final : public RightIndex {
 public:
  TreeIndex(std::shared_ptr<const RightKeys> keys, Buffer<Row> rows, const Ranking* ranking)
      : right_(std::move(keys)), tree_(*right_, rows, ranking) {
    order_ = std::make_shared<RowOrder>(std::move(rows), false);
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override { search(boxes, goal, out); }

  size_t steps(const Boxes& boxes, Goal goal) const override {
    const Pieces::Consume discard = [](std::span<const Piece>, size_t, size_t) {};
    Pieces pieces;
    pieces.start(0, discard);
    return search(boxes, goal, pieces);
  }

 private:
  size_t search(const Boxes& boxes, Goal goal, Pieces& out) const {
    uint32_t begins[kBlockRows], ends[kBlockRows];
    group_ranges(boxes.row_groups(), *right_, begins, ends);
    return tree_.search(boxes, begins, ends, goal, out);
  }

  std::shared_ptr<const RightKeys> right_;
  Tree tree_;
};

}  // namespace

Tree::Tree(const RightKeys& right, std::span<const Row> rows, const Ranking* ranking)
    : keys(right.keys_at(rows)) {
  if (ranking) ranks = permute<uint32_t>(ranking->ranks.data(), rows);
  if (right.wide) {
    add_level<uint64_t>(*this, rows.size());
  } else {
    add_level<uint32_t>(*this, rows.size());
  }
}

std::unique_ptr<RightIndex> make_tree_index(std::shared_ptr<const RightKeys> right,
                                            std::span<const size_t> split_dimensions,
                                            const Ranking* ranking) {
  Buffer<Row> rows = kd_order(*right, split_dimensions);
  return std::make_unique<TreeIndex>(std::move(right), std::move(rows), ranking);
}

std::unique_ptr<RightIndex> make_tree_index(std::shared_ptr<const RightKeys> right, Buffer<Row> rows) {
  return std::make_unique<TreeIndex>(std::move(right), std::move(rows), nullptr);
}

}  // namespace condjoin
