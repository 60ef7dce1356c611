#include "index/tree_picks.hpp"

#include <bit>
#include <cmath>

#include "expr/geometry.hpp"
#include "index/best_few.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/tree_picks.cpp"
#include <hwy/foreach_target.h>

#include "index/tree_box-inl.hpp"
#include "index/tree_scores-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kLeavesBetweenInterrupts = 1024;

double RootOfScore(uint64_t score) { return std::sqrt(std::bit_cast<double>(score)); }
double ArcOfScore(uint64_t score) { return ops::metres_of_squared_chord(std::bit_cast<double>(score)); }

// Of the scores whose bits are set in `among`, those that are lowest.
template <size_t kCount>
HWY_INLINE uint64_t Lowest(const uint64_t* scores, uint64_t among) {
  if (std::has_single_bit(among)) return among;
  const hn::CappedTag<uint64_t, kFanOut> tag;
  const auto none = hn::Set(tag, UINT64_MAX);
  auto least = none;
  HWY_UNROLL(16)
  for (size_t i = 0; i < kCount; i += hn::Lanes(tag)) {
    const uint64_t bits = among >> i;
    const auto is_among = hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits));
    least = hn::Min(least, hn::IfThenElse(is_among, hn::LoadU(tag, scores + i), none));
  }
  return among & ~Outside<kCount>(scores, 0, hn::GetLane(hn::MinOfLanes(tag, least)));
}

template <class Key>
class BestFirstSearch final : public BlockSearch {
 public:
  BestFirstSearch(const TreePicks& inputs, const PickGoal& goal)
      : inputs_(inputs),
        goal_(goal),
        tree_(*inputs.tree),
        distance_(inputs.distance ? &*inputs.distance : nullptr),
        free_ranks_(goal.taken ? &summary_of(*goal.taken) : nullptr),
        ranks_(free_ranks_ ? *free_ranks_ : tree_.ranks()),
        box_(tree_.boxes()),
        scores_(tree_, ranks_, distance_),
        best_(is_of_kind(Distance::Kind::straight) ? RootOfScore
              : is_of_kind(Distance::Kind::arc)    ? ArcOfScore
                                                   : nullptr),
        points_(distance_ ? distance_->left.size() * kBlockRows : 0) {}

  void prepare(size_t begin, size_t count) override {
    first_row_ = begin;
    boxes_.resize(count, inputs_.boxes->dimensions());
    inputs_.boxes->fill(begin, count, boxes_);
    group_ranges(boxes_.row_groups(), tree_.right(), begins_, ends_);
    std::fill_n(missing_, count, 0);
    for (size_t c = 0; c < points_.size() / kBlockRows; ++c)
      read_coordinates(*distance_->left[c], begin, count, &points_[c * kBlockRows], missing_);
  }

  void pick(PickedRows& out) override {
    for (size_t i = 0; i < boxes_.count; ++i) {
      if (begins_[i] < ends_[i] && !missing_[i]) pick_for_row(i, out);
      out.end_row();
    }
  }

 private:
  TreeRanks& summary_of(TakenRows& taken) const {
    return taken.summary<TreeRanks>(tree_.order(), [&] { return tree_.ranks_without(taken); });
  }

  bool is_of_kind(Distance::Kind kind) const { return distance_ && distance_->kind == kind; }
  Row row_at(size_t position) const { return tree_.order()->rows[position]; }

  void pick_for_row(size_t i, PickedRows& out) {
    left_row_ = first_row_ + i;
    box_.move_to(boxes_, i, begins_[i], ends_[i]);
    for (size_t c = 0; c < points_.size() / kBlockRows; ++c) scores_.point[c] = points_[c * kBlockRows + i];
    const std::vector<Candidate>* found = &search(goal_.keep.count, {scores_.highest(), BestFew::kLastTie});
    if (best_.is_full() && (goal_.keep.with_ties || inputs_.tie_breaker))
      found = &search(UINT64_MAX, edge_of_ties(found->back()));
    if (inputs_.tie_breaker && found->size() > 1) found = &break_ties(*found);
    for (const Candidate& pick : *found) {
      out.add(row_at(pick.position));
      if (!free_ranks_) continue;
      free_ranks_->remove(pick.position);
      goal_.taken->add(row_at(pick.position));
    }
  }

  // Every candidate that ties with `last` is better than this.
  Candidate edge_of_ties(const Candidate& last) const {
    if (inputs_.tie_breaker || is_of_kind(Distance::Kind::nearest)) return {last.score, BestFew::kLastTie};
    const uint32_t last_rank = tree_.ranking().last_equal[last.tie];
    return {distance_ ? last.score : last_rank, last_rank + 1};
  }

  const std::vector<Candidate>& break_ties(const std::vector<Candidate>& found) {
    matches_.clear();
    for (const Candidate& each : found) matches_.push_back({0, row_at(each.position), each.position});
    inputs_.tie_breaker->rescore(left_row_, goal_.first_left_row, matches_);
    inputs_.tie_breaker->select(left_row_, matches_);
    settled_.clear();
    for (const PairOrder::Scored& match : matches_) settled_.push_back({.position = match.position});
    return settled_;
  }

  const std::vector<Candidate>& search(uint64_t count, Candidate edge) {
    best_.restart(count, edge);
    const size_t level = box_.top_level();
    open_nodes(level, box_.first_node(level), false);
    return best_.finish();
  }

  // The 16 nodes from `first`. If they `are_inside` the box, it is not tested again.
  void open_nodes(size_t level, size_t first, bool are_inside) {
    uint64_t inside = low_bits(kFanOut), border = 0;
    if (!are_inside) {
      const auto nodes = box_.classify(level, first);
      inside = nodes.inside;
      border = nodes.border;
    }
    HWY_ALIGN uint64_t scores[kFanOut];
    scores_.fill<false, kFanOut>(level + 1, first, scores);
    uint64_t open = (inside | border) & present<kFanOut>(level + 1, first);
    for (Entry node; take_best<kFanOut>(level + 1, first, scores, open, node);) {
      const bool is_inside = ((inside >> node.index) & 1) != 0;
      if (level == 0) {
        open_leaf(first + node.index, is_inside);
      } else {
        open_nodes(level - 1, (first + node.index) * kFanOut, is_inside);
      }
    }
  }

  void open_leaf(size_t leaf, bool is_inside) {
    if (++opened_leaves_ % kLeavesBetweenInterrupts == 0) check_interrupt();
    const size_t first = leaf * kLeafRows;
    HWY_ALIGN uint64_t scores[kLeafRows];
    scores_.fill<true, kLeafRows>(0, first, scores);
    uint64_t open = present<kLeafRows>(0, first);
    if (!is_inside) open &= box_.leaf_matches(leaf);
    if (inputs_.residual) open = passing_residual(first, open & within_edge<kLeafRows>(scores));
    for (Entry row; take_best<kLeafRows>(0, first, scores, open, row);)
      best_.offer({scores[row.index], row.tie, static_cast<uint32_t>(first + row.index)});
  }

  template <size_t kCount>
  HWY_INLINE uint64_t present(size_t layer, size_t first) const {
    return Outside<kCount>(ranks_.least(layer) + first, kAbsentRank, 0);
  }

  template <size_t kCount>
  HWY_INLINE uint64_t within_edge(const uint64_t* scores) const {
    return ~Outside<kCount>(scores, 0, best_.highest_score());
  }

  struct Entry {
    size_t index;
    uint32_t tie;
  };

  // Removes the best entry from `open`, along with those that cannot beat the edge. False if none is left.
  template <size_t kCount>
  HWY_INLINE bool take_best(size_t layer, size_t first, const uint64_t* scores, uint64_t& open,
                            Entry& best) const {
    while ((open &= within_edge<kCount>(scores)) != 0) {
      const uint64_t lowest = Lowest<kCount>(scores, open);
      best.index = std::countr_zero(lowest);
      best.tie = scores_.tie(layer, first + best.index);
      for (uint64_t others = lowest & (lowest - 1); others != 0; others &= others - 1) {
        const size_t index = std::countr_zero(others);
        if (const uint32_t tie = scores_.tie(layer, first + index); tie < best.tie) best = {index, tie};
      }
      if (best_.may_accept(scores[best.index], best.tie)) {
        open ^= uint64_t{1} << best.index;
        return true;
      }
      open &= ~lowest;
    }
    return false;
  }

  // `rows` has a bit for each position from `first`.
  uint64_t passing_residual(size_t first, uint64_t rows) const {
    if (rows == 0) return 0;
    Row left[kLeafRows], right[kLeafRows];
    size_t count = 0;
    for (uint64_t bits = rows; bits != 0; bits &= bits - 1) {
      left[count] = left_row_;
      right[count++] = row_at(first + std::countr_zero(bits));
    }
    uint64_t passes[kBlockRows / 64] = {low_bits(count)};
    inputs_.residual->test({.count = count, .left = left, .right = right}, passes);
    uint64_t passing = 0;
    for (uint64_t bits = rows; bits != 0; bits &= bits - 1, passes[0] >>= 1)
      passing |= (passes[0] & 1) << std::countr_zero(bits);
    return passing;
  }

  const TreePicks& inputs_;
  const PickGoal& goal_;
  const PickTree& tree_;
  const Distance* distance_;
  TreeRanks* free_ranks_;  // null if rows may be used again
  const TreeRanks& ranks_;
  BoxInTree<Key> box_;
  TreeScores scores_;
  BestFew best_;

  // Of the block.
  size_t first_row_ = 0;
  Boxes boxes_;
  uint32_t begins_[kBlockRows], ends_[kBlockRows];
  Buffer<Coordinate> points_;  // kBlockRows for each coordinate
  uint8_t missing_[kBlockRows];

  Row left_row_ = 0;
  size_t opened_leaves_ = 0;
  std::vector<PairOrder::Scored> matches_;
  std::vector<Candidate> settled_;
};

void MakeTreeSearch(TreePicks& picks, std::unique_ptr<PickSearch>& out) {
  out = picks.tree->right().wide ? make_pick_search<BestFirstSearch<uint64_t>>(std::move(picks))
                                 : make_pick_search<BestFirstSearch<uint32_t>>(std::move(picks));
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(MakeTreeSearch);

std::unique_ptr<PickSearch> make_tree_search(TreePicks picks) {
  std::unique_ptr<PickSearch> search;
  HWY_DYNAMIC_DISPATCH(MakeTreeSearch)(picks, search);
  return search;
}

}  // namespace condjoin
#endif
