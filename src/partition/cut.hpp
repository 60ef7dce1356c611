// Cutting rows into stripes by value.
//
// One side, the owner, has a `start` operand that the other side bounds from above, and an `end` operand that
// it bounds from below; for a point they are the same. Each has its own ascending split values, which make a
// value a stripe number. Every row then reaches from a first stripe to a last, and two rows can match only if
// those footprints meet. That holds for any splits, so a poor sample costs balance but never a match.
#pragma once

#include "arrow/column.hpp"
#include "expr/condition.hpp"
#include "keys/axis.hpp"

namespace condjoin {

struct Cut {
  Side owner = Side::right;
  // The positions of the bounds on each operand, among the comparisons that have the owner on the right. Both
  // are empty if nothing is cut.
  std::vector<uint32_t> start, end;
};

// Every cut that is worth trying, and at least one.
std::vector<Cut> possible_cuts(const Conditions& conditions, const Table& left, const Table& right);

// Positions among the values of some of the owner's rows, the marks. A row's first stripe is the number of
// splits whose `from_mark` is at most its `from`, and its last stripe likewise by `to`.
struct Footprints {
  Buffer<uint64_t> from, to;            // by row
  Buffer<uint64_t> from_mark, to_mark;  // by mark

  // False for a row with a missing operand.
  bool can_match(size_t row) const { return to[row] != kMissingKey; }
};

// `left` and `right` have the columns of their sides, and the owner's has the marks as its rows.
Footprints find_footprints(const Conditions& conditions, const Cut& cut, const Table& left,
                           const Table& right, Side side, const Table& rows);

// The marks between two stripes, in each of the owner's operands.
struct Split {
  Row start, end;
};

// The stripes of a run of splits.
class Stripes {
 public:
  // `footprints` must outlive this object.
  Stripes(const Footprints& footprints, bool of_owner, std::span<const Split> splits);

  // The first and the last stripe that a row reaches.
  std::pair<size_t, size_t> of(size_t row) const {
    const size_t first = std::ranges::upper_bound(from_, footprints_->from[row]) - from_.begin();
    const size_t last = std::ranges::upper_bound(to_, footprints_->to[row]) - to_.begin();
    return {first, std::max(first, last)};
  }

 private:
  const Footprints* footprints_;
  std::vector<uint64_t> from_, to_;
};

}  // namespace condjoin
