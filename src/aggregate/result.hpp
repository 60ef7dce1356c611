// The column of one aggregate, written a block of left rows at a time.
#pragma once

#include <functional>

#include "aggregate/block_kernels.hpp"
#include "aggregate/match_block.hpp"
#include "base/block.hpp"
#include "index/row_order.hpp"
#include "kernels/gather.hpp"

namespace condjoin {

class Result {
 public:
  virtual ~Result() = default;
  // Called before the blocks of an index are written, and not before those of a sweep.
  virtual void start(const std::shared_ptr<const RowOrder>&) {}
  // Threads call it for different blocks at once.
  virtual void write(const MatchBlock& block) = 0;
  // Call once, after every row is written. The column has all rows, or only those `kept`, which ascend.
  virtual Column finish(const Buffer<Row>* kept) = 0;
};

// Clears the bit of row first_row + i wherever nulls[i] is 1. Other threads may clear those of other rows.
void clear_validity(uint64_t* validity, size_t first_row, std::span<const uint8_t> nulls);

// A column of fixed-width values, which threads write for different blocks at once.
template <class T>
class ColumnWriter {
 public:
  ColumnWriter(TypePtr type, size_t rows, bool nullable)
      : type_(std::move(type)), nullable_(nullable), values_(rows) {
    if (nullable) validity_ = Buffer<uint64_t>(ceil_div(rows, 64), ~uint64_t{0});
  }

  T* values_of(const MatchBlock& block) { return &values_[block.begin]; }

  // `nulls` has a byte for each of the block's rows, which is 1 or 0. A column that is not nullable ignores
  // them.
  void set_nulls(const MatchBlock& block, const uint8_t* nulls) {
    if (nullable_) clear_validity(validity_.data(), block.begin, {nulls, block.rows()});
  }

  Column finish(const Buffer<Row>* kept) {
    const Column column = make_column("", type_, std::move(values_), std::move(validity_));
    return kept && kept->size() < column.size() ? take(column, *kept) : column;
  }

 private:
  TypePtr type_;
  bool nullable_;
  Buffer<T> values_;
  Buffer<uint64_t> validity_;
};

// Such a column, computed from totals.
template <class T>
class ComputedResult final : public Result {
 public:
  // Sets the values of the block's rows and, in a nullable result, their null bytes.
  using Compute = std::function<void(const MatchBlock&, T* values, uint8_t* nulls)>;

  ComputedResult(TypePtr type, size_t rows, bool nullable, Compute compute)
      : column_(std::move(type), rows, nullable), compute_(std::move(compute)) {}

  void write(const MatchBlock& block) override {
    uint8_t nulls[kBlockRows];
    compute_(block, column_.values_of(block), nulls);
    column_.set_nulls(block, nulls);
  }
  Column finish(const Buffer<Row>* kept) override {
    compute_ = {};
    return column_.finish(kept);
  }

 private:
  ColumnWriter<T> column_;
  Compute compute_;
};

// Folded values that are some column's own, and so get its type and origin, as if they had been gathered from
// it.
class OwnValues final : public Result {
 public:
  OwnValues(std::unique_ptr<Result> values, Column source)
      : values_(std::move(values)), source_(std::move(source)) {}

  void write(const MatchBlock& block) override { values_->write(block); }
  Column finish(const Buffer<Row>* kept) override;

 private:
  std::unique_ptr<Result> values_;
  Column source_;
};

}  // namespace condjoin
