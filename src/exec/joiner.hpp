#pragma once

#include "exec/options.hpp"
#include "exec/search.hpp"
#include "exec/size_limit.hpp"

namespace condjoin {

// The steps of a join that a whole table and a stream share, and what must be remembered from one left table
// of a stream to the next.
class Joiner {
 public:
  Joiner(JoinOptions options, size_t right_rows);

  const JoinOptions& options() const { return options_; }

  // Validates, and finds the pairs that the result shows; for semi and anti, one for each left row that it
  // keeps. `first_left_row` is for messages. `policy` is for keep=all.
  Matches select(Search& search, size_t first_left_row, const Matches::Policy& policy);
  // Whether `select` will look for every pair.
  bool lists_all_pairs() const { return options_.keep.rule == Keep::Rule::all && !options_.left_only(); }

  // For right and outer joins: notes the right rows in these pairs, and gives those never noted.
  void mark(const Matches& matches);
  Buffer<Row> unmatched() const;

 private:
  void validate(Search& search, size_t first_left_row);

  JoinOptions options_;
  Buffer<uint8_t> shown_, matched_;  // by right row
};

}  // namespace condjoin
