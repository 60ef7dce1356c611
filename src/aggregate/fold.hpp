// Sinks that fold each left row's matches into a value, and the two ways to feed them.
#pragma once

#include "aggregate/match_block.hpp"
#include "index/prober.hpp"
#include "index/sweep.hpp"

namespace condjoin {

// Takes either the pieces of one index or the rounds of one sweep. If the plan changes, it can start again.
class Fold : public RoundSink {
 public:
  virtual void use_index(std::shared_ptr<const RowOrder> order) = 0;
  // All the matches of at most kBlockRows left rows. Every left row is in exactly one block. Floats round the
  // same on any number of threads if the rows are divided into the same blocks.
  virtual void add(const MatchBlock& block) = 0;

  virtual void use_sweep() = 0;
};

// Feeds every match to each fold, a block of left rows at a time.
void fold_probed(const Prober& prober, std::span<Fold* const> folds);
// The same by a sweep, which lists no pair.
void fold_swept(const LeftBoxes& left, std::span<Fold* const> folds);

}  // namespace condjoin
