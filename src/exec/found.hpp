// The pairs that a result shows for one left table.
#pragma once

#include <variant>

#include "exec/matches.hpp"
#include "exec/picks.hpp"

namespace condjoin {

using Found = std::variant<Matches, Picks>;

// The same as Matches.
Matches as_matches(Found found);
size_t count_unmatched_left(const Found& found);

// Remembers which right rows have been shown, over all the left tables of a right or outer join.
class ShownRightRows {
 public:
  explicit ShownRightRows(size_t rows) : shown_(rows, 0) {}

  void add(const Matches& matches);
  void add(const Found& found);
  // In order.
  Buffer<Row> others() const;

 private:
  void mark(std::span<const Row> rows);

  Buffer<uint8_t> shown_;
};

}  // namespace condjoin
