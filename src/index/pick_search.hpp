// A search that gives each left row its best few matches, best first, without storing the others. A file
// each: run_ends, run_neighbours, random_draws, tree_picks and visited_picks.
#pragma once

#include <functional>

#include "expr/keep.hpp"
#include "index/prober.hpp"
#include "index/taken_rows.hpp"

namespace condjoin {

// The picks of a block of left rows, one row's after another's.
class PickedRows {
 public:
  // Is told the number of picks whenever they need more memory, and throws to stop. May be empty.
  std::function<void(uint64_t)> watch;

  void clear() { left_rows_ = size_ = row_begin_ = 0; }
  void add(Row right_row) {
    if (size_ == rows_.size()) grow();
    rows_[size_++] = right_row;
  }
  // Of the left row in hand.
  size_t count() const { return size_ - row_begin_; }
  void end_row() {
    counts_[left_rows_++] = count();
    row_begin_ = size_;
  }
  // Sets a whole block of left rows, each to one right row or kNoRow.
  void assign(std::span<const Row> picks) {
    rows_.grow(kBlockRows);
    size_t size = 0;
    for (size_t i = 0; i < picks.size(); ++i) {
      rows_[size] = picks[i];
      size += counts_[i] = picks[i] != kNoRow;
    }
    left_rows_ = picks.size();
    size_ = row_begin_ = size;
  }

  std::span<const uint32_t> counts() const { return {counts_, left_rows_}; }
  std::span<const Row> rows() const { return {rows_.data(), size_}; }

 private:
  void grow() {
    if (watch) watch(size_);
    rows_.grow(size_ + kBlockRows, size_);
  }

  uint32_t counts_[kBlockRows];
  Buffer<Row> rows_;
  size_t left_rows_ = 0, size_ = 0, row_begin_ = 0;
};

// What one left table's search is to keep. It must outlive the search.
struct PickGoal {
  const Keep& keep;
  // Null if rows may be used again. Otherwise the search skips these, and adds its picks to them.
  TakenRows* taken;
  // The position of the left table in a stream.
  size_t first_left_row;
};

// A search with its scratch memory, for one block of left rows after another.
class BlockSearch {
 public:
  virtual ~BlockSearch() = default;

  // The part of the work that does not depend on the taken rows, for at most kBlockRows left rows.
  virtual void prepare(size_t begin, size_t count) = 0;
  // The rest, for those rows. Where rows are taken, the calls of all searches come in order of left row.
  virtual void pick(PickedRows& out) = 0;
};

// Threads may share one.
class PickSearch {
 public:
  virtual ~PickSearch() = default;

  // The result must not outlive this object. Where rows are taken, calls must not overlap.
  virtual std::unique_ptr<BlockSearch> start(const PickGoal& goal) const = 0;

  size_t block_rows = kBlockRows;  // fewer where a row is much work
};

// The search whose blocks are searched by a Block(inputs, goal).
template <class Block, class SearchInputs>
std::unique_ptr<PickSearch> make_pick_search(SearchInputs inputs) {
  struct Search final : PickSearch {
    explicit Search(SearchInputs given) : held(std::move(given)) {}
    std::unique_ptr<BlockSearch> start(const PickGoal& goal) const override {
      return std::make_unique<Block>(held, goal);
    }
    SearchInputs held;
  };
  return std::make_unique<Search>(std::move(inputs));
}

}  // namespace condjoin
