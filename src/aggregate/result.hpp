// The column of one aggregate, written a block of left rows at a time.
#pragma once

#include <atomic>

#include "aggregate/block_kernels.hpp"
#include "aggregate/match_block.hpp"
#include "base/block.hpp"
#include "kernels/gather.hpp"

namespace condjoin {

class Result {
 public:
  virtual ~Result() = default;
  // Threads call it for different blocks at once.
  virtual void write(const MatchBlock& block) = 0;
  // Call once, after every row is written. The column has all rows, or only those `kept`, which ascend.
  virtual Column finish(const Buffer<Row>* kept) = 0;
};

// Values of a fixed width, computed from totals.
template <class T>
class ComputedResult final : public Result {
 public:
  // Sets the values of the block's rows. In a nullable result it also sets a byte for each: 1 if it is null,
  // or 0.
  using Compute = std::function<void(const MatchBlock&, T* values, uint8_t* nulls)>;

  ComputedResult(TypePtr type, size_t rows, bool nullable, Compute compute)
      : type_(std::move(type)),
        rows_(rows),
        nullable_(nullable),
        compute_(std::move(compute)),
        values_(rows) {
    if (nullable) validity_ = Buffer<uint64_t>(ceil_div(rows, 64), ~uint64_t{0});
  }

  void write(const MatchBlock& block) override {
    uint8_t nulls[kBlockRows];
    compute_(block, &values_[block.begin], nulls);
    if (!nullable_ || !std::memchr(nulls, 1, block.rows())) return;
    // Another block may have rows in the first and the last word.
    for (size_t row = block.begin; row < block.end;) {
      const size_t word = row / 64;
      uint64_t null_bits = 0;
      for (; row < std::min(block.end, 64 * (word + 1)); ++row)
        null_bits |= uint64_t{nulls[row - block.begin]} << (row % 64);
      std::atomic_ref(validity_[word]).fetch_and(~null_bits, std::memory_order_relaxed);
    }
  }

  Column finish(const Buffer<Row>* kept) override {
    const Column column = make_column("", type_, std::move(values_), std::move(validity_));
    return kept && kept->size() < rows_ ? take(column, *kept) : column;
  }

 private:
  TypePtr type_;
  size_t rows_;
  bool nullable_;
  Compute compute_;
  Buffer<T> values_;
  Buffer<uint64_t> validity_;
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
