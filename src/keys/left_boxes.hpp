// The left table as the indexes see it: for each row, the group and the box that its matches lie in.
#pragma once

#include "keys/right_keys.hpp"
#include "keys/row_test.hpp"

namespace condjoin {

// What a block of left rows asks for. A right row matches left row i if it is in groups[i] and, in every
// dimension, key - low[i] <= width[i] in the keys' own unsigned arithmetic. The subtraction wraps, so the one
// test serves every operator: `!= x` is the range that starts at x + 1 and goes round to x - 1.
class Boxes {
 public:
  void resize(size_t rows, std::span<const Dimension> of) {
    count = rows;
    dimensions = of;
    stride_ = rows;
    groups.grow(rows);
    bounds_.grow(2 * of.size() * rows);
  }

  uint64_t* low(size_t dimension) { return &bounds_[2 * dimension * stride_]; }
  uint64_t* width(size_t dimension) { return low(dimension) + stride_; }
  const uint64_t* low(size_t dimension) const { return &bounds_[2 * dimension * stride_]; }
  const uint64_t* width(size_t dimension) const { return low(dimension) + stride_; }

  std::span<const uint32_t> row_groups() const { return {groups.data(), count}; }

  size_t count = 0;
  std::span<const Dimension> dimensions;
  Buffer<uint32_t> groups;  // kNoGroup for a row that matches nothing

 private:
  size_t stride_ = 0;
  Buffer<uint64_t> bounds_;
};

enum class Edge { low, high };

// Turns left rows into boxes, a block at a time, so that no bound is stored for the whole table.
class LeftBoxes {
 public:
  LeftBoxes(std::span<const Comparison> comparisons, std::vector<Dimension> dimensions,
            std::shared_ptr<const RightKeys> right, size_t rows);
  // For rows whose groups are known. Only the comparisons of the dimensions are read.
  LeftBoxes(std::span<const Comparison> comparisons, std::vector<Dimension> dimensions,
            std::shared_ptr<const RightKeys> right, Buffer<uint32_t> groups);

  size_t rows() const { return rows_; }
  std::span<const Dimension> dimensions() const { return dimensions_; }
  const RightKeys& right() const { return *right_; }
  // Writes the boxes of at most kBlockRows rows to `out`, from position `at`. Safe to call from several
  // threads.
  void fill(size_t begin, size_t count, Boxes& out, size_t at = 0) const;

  // The steps of `fill`. A row with an empty box keeps its group here. The dimension is a range, and a
  // missing bound gives an edge that no key passes.
  void find_groups(size_t begin, size_t count, uint32_t* groups) const;
  void find_edges(size_t dimension, Edge edge, size_t begin, size_t count, uint64_t* edges) const;

  // The rows whose equality keys some right row has. There must be equalities.
  Buffer<Row> rows_in_groups() const;

 private:
  struct Bound {
    std::unique_ptr<Locator> locator;
    Op op;
    bool missing_differs;
  };

  void locate_bounds(std::span<const Comparison> comparisons);

  std::shared_ptr<const RightKeys> right_;
  std::vector<Dimension> dimensions_;
  size_t rows_;
  Buffer<uint32_t> known_groups_;
  std::vector<std::unique_ptr<Locator>> group_keys_;
  std::vector<RowTest> tests_;
  std::vector<std::vector<Bound>> bounds_;
};

}  // namespace condjoin
