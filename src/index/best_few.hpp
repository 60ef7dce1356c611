// The best few of the candidates that a search of a tree offers, and the edge that a further one must beat.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace condjoin {

struct Candidate {
  // A distance, its square, or a rank. The bits of doubles that are not negative are in their order.
  uint64_t score;
  // The lower one wins where the scores stand for the same value.
  uint32_t tie;
  uint32_t position;
};

class BestFew {
 public:
  static constexpr uint32_t kLastTie = UINT32_MAX;

  // Scores that differ can stand for one value, as close squares have one root. Then `value_of` gives it.
  explicit BestFew(double (*value_of)(uint64_t score))
      : value_of_(value_of), slack_(value_of ? kRoundingSlack : 0) {}

  // Forgets the candidates. It will keep `count` of those that are better than `edge`.
  void restart(uint64_t count, Candidate edge) {
    count_ = count;
    edge_ = edge;
    best_.clear();
  }

  // No candidate with a higher score is accepted.
  uint64_t highest_score() const { return edge_.score + slack_; }
  // Whether a candidate can be accepted whose score and tie are at least these.
  bool may_accept(uint64_t score, uint32_t tie) const { return score < edge_.score || tie < edge_.tie; }
  bool is_full() const { return best_.size() == count_; }

  void offer(Candidate candidate) {
    if (!is_better(candidate, edge_)) return;
    if (count_ > kMostKeptInOrder) return add_to_heap(candidate);
    if (!is_full()) best_.push_back(candidate);
    size_t place = best_.size() - 1;
    for (; place > 0 && is_better(candidate, best_[place - 1]); --place) best_[place] = best_[place - 1];
    best_[place] = candidate;
    if (is_full()) edge_ = best_.back();
  }

  // Best first. Nothing may be offered afterwards.
  const std::vector<Candidate>& finish() {
    if (count_ > kMostKeptInOrder) std::ranges::sort(best_, Better{this});
    return best_;
  }

 private:
  // Above this, a heap is quicker than insertion.
  static constexpr uint64_t kMostKeptInOrder = 32;
  // Doubles that are further apart than this many steps have different roots and arcs.
  static constexpr uint64_t kRoundingSlack = 64;

  struct Better {
    const BestFew* few;
    bool operator()(const Candidate& a, const Candidate& b) const { return few->is_better(a, b); }
  };

  bool is_better(const Candidate& a, const Candidate& b) const {
    const uint64_t apart = std::max(a.score, b.score) - std::min(a.score, b.score);
    if (apart > slack_) return a.score < b.score;
    if (apart == 0) return a.tie < b.tie;
    return std::pair(value_of_(a.score), a.tie) < std::pair(value_of_(b.score), b.tie);
  }

  // The heap has the worst on top, and is only made once it is full.
  void add_to_heap(Candidate candidate) {
    if (is_full()) {
      std::ranges::pop_heap(best_, Better{this});
      best_.back() = candidate;
      std::ranges::push_heap(best_, Better{this});
    } else {
      best_.push_back(candidate);
      if (!is_full()) return;
      std::ranges::make_heap(best_, Better{this});
    }
    edge_ = best_.front();
  }

  double (*value_of_)(uint64_t);
  uint64_t slack_;
  uint64_t count_ = 0;
  Candidate edge_{};
  std::vector<Candidate> best_;
};

}  // namespace condjoin
