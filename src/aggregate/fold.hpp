// Sinks that fold a left row's matches into one value. A run costs O(1) or O(log m), however long it is.
#pragma once

#include "aggregate/monoids.hpp"
#include "index/sweep.hpp"

namespace condjoin {

class Fold : public RoundSink {
 public:
  // Prepares for pieces of the index with these rows. Summaries cost O(m), and pay where matches are many.
  virtual void use_index(std::span<const Row> rows, bool summarize) = 0;
  virtual void add(std::span<const Piece> pieces) = 0;
};

// `values` and `totals` have the types of that monoid.
std::unique_ptr<Fold> make_fold(MonoidKind kind, const void* values, void* totals);

// A fold, and its result for each left row.
template <class Monoid>
struct Folded {
  // `values` has one for each right row, and must outlive the fold. A Tally without values counts matches.
  Folded(const typename Monoid::Value* values, size_t left_rows)
      : totals(left_rows), fold(make_fold(Monoid::kKind, values, totals.data())) {
    parallel_blocks(left_rows, [&](size_t begin, size_t count) {
      std::fill_n(&totals[begin], count, Monoid::lift(Monoid::kNeutral));
    });
  }

  Buffer<typename Monoid::State> totals;
  std::unique_ptr<Fold> fold;
};

}  // namespace condjoin
