#include "index/random_draws.hpp"

#include <algorithm>
#include <bit>

#include "index/tree.hpp"

namespace condjoin {
namespace {

class RandomSearch final : public BlockSearch {
 public:
  RandomSearch(const std::shared_ptr<const Prober>& prober, const PickGoal& goal)
      : prober_(*prober),
        goal_(goal),
        free_(goal.taken ? &FreePositions::of(prober->order, *goal.taken) : nullptr) {}

  void prepare(size_t begin, size_t count) override {
    begin_ = begin;
    count_ = count;
  }

  void pick(PickedRows& out) override {
    const Pieces::Consume draw_for_rows = [&](std::span<const Piece> pieces, size_t begin, size_t end) {
      auto next = pieces.begin();
      for (size_t row = begin; row < end; ++row) {
        pieces_.clear();
        for (; next != pieces.end() && next->row() == row; ++next) pieces_.push_back(*next);
        if (!pieces_.empty()) with_positions(free_, [&](auto& free) { draw(row, free, out); });
        out.end_row();
      }
    };
    prober_.probe(begin_, begin_ + count_, Goal::all, workspace_, draw_for_rows);
  }

 private:
  // The row's free matches are numbered in order of position, and numbers are drawn until enough differ.
  template <class Free>
  void draw(size_t row, Free& free, PickedRows& out) {
    if (pieces_.size() > 1) std::ranges::sort(pieces_, {}, &Piece::begin);
    starts_.assign(1, 0);
    for (const Piece& piece : pieces_) starts_.push_back(starts_.back() + count_free(piece, free));
    const size_t matches = starts_.back(), wanted = std::min<uint64_t>(goal_.keep.count, matches);
    if (is_drawn_.size() < matches) is_drawn_.resize(matches);
    RandomStream random(goal_.keep.seed, goal_.first_left_row + row);
    drawn_.clear();
    while (drawn_.size() < wanted) {
      const size_t number = random.next_below(matches);
      if (is_drawn_[number]) continue;
      is_drawn_[number] = true;
      drawn_.push_back(number);
      if (drawn_.size() % kLightGrain == 0) check_interrupt();
    }
    // Taking a row changes the numbers, so all become positions first.
    for (uint32_t& number : drawn_) {
      is_drawn_[number] = false;
      number = position_of(number, free);
    }
    for (const uint32_t position : drawn_) {
      free.take(position);
      out.add(prober_.order->row_at(position));
    }
  }

  template <class Free>
  static size_t count_free(const Piece& piece, const Free& free) {
    if (piece.is_run()) return free.count_before(piece.end()) - free.count_before(piece.begin);
    return std::popcount(piece.content & free.word_from(piece.begin));
  }

  template <class Free>
  size_t position_of(size_t number, const Free& free) const {
    const size_t which = std::ranges::upper_bound(starts_, number) - starts_.begin() - 1;
    const Piece& piece = pieces_[which];
    const size_t skipped = number - starts_[which];
    if (piece.is_run()) return free.nth(free.count_before(piece.begin) + skipped);
    return piece.begin + nth_bit(piece.content & free.word_from(piece.begin), skipped);
  }

  const Prober& prober_;
  const PickGoal& goal_;
  FreePositions* free_;
  size_t begin_ = 0, count_ = 0;
  Prober::Workspace workspace_;
  // Of the left row in hand: its pieces, and the number of each one's first free match.
  std::vector<Piece> pieces_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> drawn_;
  std::vector<bool> is_drawn_;  // all false between rows
};

}  // namespace

std::unique_ptr<PickSearch> make_random_search(std::shared_ptr<const Prober> prober) {
  return make_pick_search<RandomSearch>(std::move(prober));
}

// The rows are ordered with the groups in order of their first row, and each group then moves to its place.
std::unique_ptr<RightIndex> make_repeatable_tree(const std::shared_ptr<const RightKeys>& right,
                                                 std::span<const size_t> split_dimensions) {
  Buffer<Row> rows = right->sorted();
  const Buffer<uint32_t>& starts = right->group_starts();
  Buffer<Row> groups =
      rows_where(right->group_count(), [&](size_t group) { return starts[group] < starts[group + 1]; });
  std::ranges::sort(groups, {}, [&](uint32_t group) { return rows[starts[group]]; });

  Buffer<Row> moved(rows.size());
  std::vector<uint32_t> moved_starts{0};
  for (const uint32_t group : groups) {
    std::copy(&rows[starts[group]], &rows[starts[group + 1]], &moved[moved_starts.back()]);
    moved_starts.push_back(moved_starts.back() + starts[group + 1] - starts[group]);
  }
  KdSpace space;
  for (const size_t d : split_dimensions) space.keys.push_back(right->keys()[d]);
  moved = kd_order(std::move(moved), moved_starts, space);
  for (size_t i = 0; i < groups.size(); ++i)
    std::copy(&moved[moved_starts[i]], &moved[moved_starts[i + 1]], &rows[starts[groups[i]]]);
  return make_tree_index(right, std::move(rows));
}

}  // namespace condjoin
