// Orders one left row's matches by any `keep`, by evaluating its ranking at the pairs. Later values of the
// ranking are read only for the matches that tie on the earlier ones.
#pragma once

#include "expr/keep.hpp"
#include "expr/pair_values.hpp"

namespace condjoin {

// Threads may share one.
class PairOrder {
 public:
  // A match, with an integer that stands for one value of the ranking. A better value never has a higher
  // score.
  struct Scored {
    int64_t score;
    Row row;
    uint32_t position = 0;  // in an index, for the caller
  };
  // For a pair that is no match, because its first value is missing.
  static constexpr int64_t kMissingScore = INT64_MAX;

  // `right_parts` keeps what is computed from the right table.
  PairOrder(const Keep& keep, const Table& left, const Table& right, StoredParts& right_parts);

  // The first score of each of at most kBlockRows pairs. `first_left_row` places the left table in a stream.
  void score(const RowBlock& pairs, size_t first_left_row, int64_t* out) const;
  bool is_match(int64_t first_score) const { return first_score != kMissingScore || !drops_missing_; }

  // `matches` have their first scores. Leaves those that `keep` keeps, best first, and returns the last one's
  // first score. The scores of `matches` lose their meaning.
  int64_t select(Row left_row, std::vector<Scored>& matches) const;

  // Gives `matches` their first scores.
  void rescore(Row left_row, size_t first_left_row, std::span<Scored> matches) const;

 private:
  struct Key {
    Values values;
    bool descending;
  };
  // A step of the recursion: the matches tie on the keys before this one.
  struct Level {
    Row left_row;
    size_t key;
    // The directions of this key and the later ones are reversed.
    bool reversed;
  };

  void score(const Level& level, const RowBlock& pairs, int64_t* out) const;
  void rank_exactly(const Level& level, std::span<Scored> matches) const;
  size_t select(const Level& level, std::span<Scored> matches, size_t wanted) const;
  size_t select_among_equal(const Level& level, std::span<Scored> matches, size_t wanted) const;

  Keep keep_;
  bool drops_missing_;
  // The position of the right row comes after these.
  std::vector<Key> keys_;
  // Matches are tied if they are equal in this many keys.
  size_t tied_keys_;
};

}  // namespace condjoin
