#include "index/visited_picks.hpp"

namespace condjoin {
namespace {

// A row's candidates are cut down to its picks when they are twice as many as last time, and this many more.
constexpr size_t kSpareCandidates = 64;

class VisitingSearch final : public BlockSearch {
 public:
  VisitingSearch(const VisitedPairs& pairs, const PickGoal& goal)
      : prober_(*pairs.prober), order_(*pairs.order), on_visit_(pairs.on_visit), goal_(goal) {
    if (goal.taken) goal.taken->drop_summary();
  }

  void prepare(size_t begin, size_t count) override {
    row_ = begin;
    end_ = begin + count;
  }

  void pick(PickedRows& out) override {
    start_row();
    prober_.probe(row_, end_, Goal::all, workspace_, [&](std::span<const Piece> pieces, size_t, size_t) {
      for (const Piece& piece : pieces) {
        piece.for_each_position([&](uint32_t position) {
          left_[waiting_] = piece.row();
          right_[waiting_] = prober_.order->row_at(position);
          if (++waiting_ == kBlockRows) judge_waiting(out);
        });
      }
    });
    judge_waiting(out);
    while (row_ < end_) finish_row(out);
  }

 private:
  bool is_free(Row row) const { return !goal_.taken || !goal_.taken->has(row); }

  // The pairs of several left rows are scored together, and only then is it known which rows are free.
  void judge_waiting(PickedRows& out) {
    const size_t count = std::exchange(waiting_, 0);
    if (count == 0) return;
    check_interrupt();
    if (on_visit_) on_visit_(count);
    int64_t scores[kBlockRows];
    order_.score({.count = count, .left = left_, .right = right_}, goal_.first_left_row, scores);
    for (size_t i = 0; i < count; ++i) {
      while (row_ < left_[i]) finish_row(out);
      if (scores[i] > worst_score_ || !order_.is_match(scores[i]) || !is_free(right_[i])) continue;
      candidates_.push_back({scores[i], right_[i]});
      if (candidates_.size() / 2 >= last_kept_ + kSpareCandidates / 2) cut_down();
    }
  }

  void cut_down() {
    worst_score_ = order_.select(row_, candidates_);
    order_.rescore(row_, goal_.first_left_row, candidates_);
    last_kept_ = candidates_.size();
  }

  void start_row() {
    candidates_.clear();
    worst_score_ = PairOrder::kMissingScore;
    last_kept_ = std::min<uint64_t>(goal_.keep.count, kMaxRows);
  }

  void finish_row(PickedRows& out) {
    if (candidates_.size() > 1) order_.select(row_, candidates_);
    for (const PairOrder::Scored& pick : candidates_) {
      if (goal_.taken) goal_.taken->add(pick.row);
      out.add(pick.row);
    }
    out.end_row();
    ++row_;
    start_row();
  }

  const Prober& prober_;
  const PairOrder& order_;
  const std::function<void(size_t)>& on_visit_;
  const PickGoal& goal_;
  Prober::Workspace workspace_;
  // The pairs that are yet to be scored.
  Row left_[kBlockRows], right_[kBlockRows];
  size_t waiting_ = 0;
  // The left row in hand, and the end of its block.
  size_t row_ = 0, end_ = 0;
  std::vector<PairOrder::Scored> candidates_;
  // A match with a higher score cannot be picked.
  int64_t worst_score_ = PairOrder::kMissingScore;
  size_t last_kept_ = 0;
};

}  // namespace

std::unique_ptr<PickSearch> make_visiting_search(VisitedPairs pairs) {
  const size_t block_rows = pairs.prober->block_rows;
  std::unique_ptr<PickSearch> search = make_pick_search<VisitingSearch>(std::move(pairs));
  search->block_rows = block_rows;
  return search;
}

}  // namespace condjoin
