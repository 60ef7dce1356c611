// The rows that a job keeps in memory: a list, or one side of a join.
#pragma once

#include <vector>

#include "arrow/column.hpp"

namespace condjoin {

// Rows that are kept for long should not hold on to the blocks that they were read from.
Table compacted(Table table);

class HeldRows {
 public:
  // Throws std::bad_alloc when memory runs low, since the system would sooner kill the process than refuse
  // it.
  void add(Table batch);
  size_t rows() const { return rows_; }
  // All the rows that were added, after which it holds none.
  Table release();

 private:
  std::vector<Table> batches_;
  size_t rows_ = 0;
};

}  // namespace condjoin
