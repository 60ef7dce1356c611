// The kernels that fold a monoid over matches, compiled for each instruction set.
#pragma once

#include "aggregate/match_block.hpp"
#include "aggregate/monoids.hpp"
#include "index/right_index.hpp"
#include "index/sweep.hpp"

namespace condjoin {

// Folds one column of values over the pieces of one index. A run costs O(1) or O(log m) however long it is,
// from summaries that take O(m) to build and are built when first needed. Safe to share between threads.
template <class Monoid>
class RunFolder {
 public:
  virtual ~RunFolder() = default;

  // Sets the state of each of the block's rows. If it has at most `budget` loose matches, they are read
  // one by one. The way of folding, and so the rounding of floats, depends on the arguments alone, and not on
  // which summaries happen to exist.
  virtual void fold(const MatchBlock& block, uint64_t budget, typename Monoid::State* states) const = 0;
};

// `values` has one for each right row.
template <class Monoid>
struct FoldKernels {
  using Value = typename Monoid::Value;

  // The values and the order must outlive every call of the folder.
  std::shared_ptr<const RunFolder<Monoid>> (*make_folder)(const Value* values, const RowOrder& order);
  // Combines a round's matches into the totals of its left rows. A Tally without values counts matches.
  void (*add_round)(const Round& round, const Value* values, typename Monoid::State* totals);
};

template <class>
struct KernelsOfEach;
template <class... Each>
struct KernelsOfEach<std::tuple<Each...>> : FoldKernels<Each>... {};

// For the instruction set in use. It converts to the FoldKernels of any monoid.
const KernelsOfEach<Monoids>& fold_kernels();

}  // namespace condjoin
