// Narrows runs of an index to a range of some right operands, where those are in order along the runs.
#pragma once

#include "aggregate/cache.hpp"
#include "aggregate/match_block.hpp"
#include "index/row_order.hpp"
#include "keys/left_boxes.hpp"

namespace condjoin {

class RunNarrowing {
 public:
  // Each comparison orders a right operand against a left one. Those on one operand share its keys in the
  // cache.
  RunNarrowing(std::span<const Comparison> comparisons, size_t left_rows, size_t right_rows,
               const std::shared_ptr<const RowOrder>& order, AggregateCache& cache);
  ~RunNarrowing();

  // Narrows the runs of the left rows from `first_row` on. A run that is left empty does not begin before it
  // ends. Returns false, and changes nothing, if the operands are not in order along all of them.
  bool narrow(size_t first_row, size_t count, uint32_t* begins, uint32_t* ends, Boxes& scratch) const;

 private:
  struct Operand;
  std::vector<Operand> operands_;
};

}  // namespace condjoin
