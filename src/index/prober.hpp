#pragma once

#include "index/index.hpp"

namespace condjoin {

// A strategy bound to a left table: the source of every sink but a sweep's.
class Prober {
 public:
  // A thread's scratch memory.
  struct Workspace {
    Boxes boxes;
    Pieces pieces;
  };

  virtual ~Prober() = default;

  size_t left_rows = 0;
  size_t block_rows = kBlockRows;  // fewer where a row is much work, so that threads share it evenly
  std::shared_ptr<const RowOrder> order;

  // At most kBlockRows rows.
  void probe(size_t begin, size_t end, Goal goal, Workspace& workspace, const Pieces::Consume& consume) const;

  // All rows, in parallel. `consume` gets the pieces of the left rows [begin, end).
  void probe_all(Goal goal,
                 const std::function<void(std::span<const Piece>, size_t begin, size_t end, size_t worker)>&
                     consume) const;

 private:
  virtual void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const = 0;
};

std::unique_ptr<Prober> make_index_prober(std::shared_ptr<const RightKeys> right,
                                          std::shared_ptr<const LeftBoxes> left,
                                          std::shared_ptr<const Index> index);

// Over matches that are known already: left row i matches right_rows[starts[i]] up to right_rows[starts[i +
// 1]], ascending.
std::unique_ptr<Prober> make_listed_prober(Buffer<uint32_t> starts, Buffer<Row> right_rows);

}  // namespace condjoin
