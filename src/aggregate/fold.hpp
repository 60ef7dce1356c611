// Sinks that fold each left row's matches into a value, and the two ways to feed them.
#pragma once

#include "index/prober.hpp"
#include "index/sweep.hpp"

namespace condjoin {

// Takes either the pieces of one index or the rounds of one sweep, once.
class Fold : public RoundSink {
 public:
  virtual void use_index(std::shared_ptr<const RowOrder> order) = 0;
  // All the pieces of the left rows [begin, end), which are at most kBlockRows. Every left row is in exactly
  // one call. Floats round the same on any number of threads if the calls divide the rows in the same way.
  virtual void add(std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) = 0;

  virtual void use_sweep() = 0;
};

void fold_probed(const Prober& prober, std::span<Fold* const> folds);
void fold_swept(const RightKeys& right, const LeftBoxes& left, std::span<Fold* const> folds);

}  // namespace condjoin
