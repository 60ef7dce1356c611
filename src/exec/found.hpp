// The pairs that a result shows for one left table.
#pragma once

#include <variant>

#include "exec/matches.hpp"
#include "exec/picks.hpp"

namespace condjoin {

// Any number of matches for each left row, or the quicker form for at most one.
using Found = std::variant<Matches, Picks>;

// Picks become lists of at most one row.
Matches as_matches(Found found);
size_t count_unmatched_left(const Found& found);

// Remembers which right rows have been shown, over all the left tables of a right or outer join.
class ShownRightRows {
 public:
  // With 0 rows it does nothing, for a join that shows no unmatched right row.
  explicit ShownRightRows(size_t rows) : shown_(rows, 0) {}

  void add(const Matches& matches);
  void add(const Found& found);
  // The rows that have not been shown, ascending.
  Buffer<Row> others() const;

 private:
  void mark(std::span<const Row> rows);

  Buffer<uint8_t> shown_;
};

}  // namespace condjoin
