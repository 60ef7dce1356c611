// What every strategy hands to every sink, which is whatever lists, counts or folds the matches. A piece says
// all there is to know about itself, so no two arrays have to agree on a layout.
#pragma once

#include <functional>

#include "arrow/column.hpp"

namespace condjoin {

// Matches of one left row, as positions in an index: a run from `begin`, or the set bits of a word based
// there. Never empty.
struct Piece {
  static constexpr uint32_t kRunFlag = uint32_t{1} << 31;
  uint32_t tagged_row;  // the left row, with kRunFlag set in a run
  uint32_t begin;
  uint64_t content;  // the length of a run, or the bits of a word

  static Piece run(size_t row, size_t begin, size_t length) {
    return {static_cast<uint32_t>(row) | kRunFlag, static_cast<uint32_t>(begin), length};
  }
  static Piece word(size_t row, size_t begin, uint64_t bits) {
    return {static_cast<uint32_t>(row), static_cast<uint32_t>(begin), bits};
  }

  Row row() const { return tagged_row & ~kRunFlag; }
  bool is_run() const { return (tagged_row & kRunFlag) != 0; }
  uint32_t count() const { return is_run() ? content : std::popcount(content); }
  // One past the last position.
  size_t end() const { return begin + (is_run() ? content : std::bit_width(content)); }

  // Adds a match to a word, if it is of that row and near enough. A position before the word wraps around to
  // a large difference.
  bool takes(Row of_row, uint32_t position) {
    if (tagged_row != of_row || position - begin >= 64) return false;
    content |= uint64_t{1} << (position - begin);
    return true;
  }

  template <class Visit>
  void for_each_position(const Visit& visit) const {
    if (!is_run()) return for_each_bit(content, [&](uint32_t bit) { visit(begin + bit); });
    for (uint32_t position = begin; position < begin + content; ++position) visit(position);
  }
};

// Sets counts[i] to the matches of left row first_row + i, and returns their sum.
inline uint64_t count_by_row(std::span<const Piece> pieces, size_t first_row, std::span<uint32_t> counts) {
  std::fill(counts.begin(), counts.end(), 0);
  uint64_t total = 0;
  for (const Piece& piece : pieces) {
    const uint32_t count = piece.count();
    counts[piece.row() - first_row] += count;
    total += count;
  }
  return total;
}

// Which of a left row's matches an index must find.
// With `all`, pieces come in order of left row. Otherwise a left row gets at most one, a run of length 1: its
// first or last match in the index's order, or in a tree its best-ranked or any.
enum class Goal { all, first, last };

// Of no meaning unless the run begins before it ends.
inline Piece wanted_of_run(size_t row, uint32_t begin, uint32_t end, Goal goal) {
  return Piece::run(row, goal == Goal::last ? end - 1 : begin, goal == Goal::all ? end - begin : 1);
}

// Collects the pieces of a block of left rows and passes them on, whole rows at a time, before they leave the
// cache.
class Pieces {
 public:
  // Gets the pieces of the left rows [begin, end).
  using Consume = std::function<void(std::span<const Piece>, size_t begin, size_t end)>;
  // Pieces are passed on at about this many. A single row with more makes the buffer grow.
  static constexpr size_t kPassedAt = 4096;

  void start(size_t first_row, const Consume& consume) {
    consume_ = &consume;
    first_row_ = pending_row_ = first_row;
    items_.grow(kPassedAt);
    size_ = 0;
  }
  size_t first_row() const { return first_row_; }

  // A running count of the right rows that were tested in long stretches to find the pieces.
  size_t tested_rows = 0;

  // Returns room for `most` more pieces, of `row` or later rows. The pieces of earlier rows must be complete.
  // `commit` then takes the end of what was written.
  Piece* open(size_t row, size_t most) {
    if (size_ + most > kPassedAt) make_room(row, most);
    return items_.data() + size_;
  }
  void commit(const Piece* end) { size_ = end - items_.data(); }
  // The pieces that end at or before this need no further call of `open`.
  const Piece* room_end() const { return items_.data() + kPassedAt; }

  // Passes on the pieces that are held, as all that the rows before `end_row` have.
  void finish(size_t end_row) {
    (*consume_)({items_.data(), std::exchange(size_, 0)}, std::exchange(pending_row_, end_row), end_row);
  }

 private:
  void make_room(size_t row, size_t most) {
    if (size_ > 0 && items_[size_ - 1].row() < row) finish(row);
    items_.grow(size_ + most, size_);
  }

  const Consume* consume_ = nullptr;
  Buffer<Piece> items_;
  size_t size_ = 0;
  size_t first_row_ = 0;
  size_t pending_row_ = 0;
};

}  // namespace condjoin
