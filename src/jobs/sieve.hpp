// A join whose right side is the larger one holds its left side, and streams the right through a sieve. That
// keeps the right rows which can reach the result, in their order, so the join of those gives the same rows
// in the same order as the join of all.
#pragma once

#include <functional>

#include "exec/join_operator.hpp"
#include "jobs/key_typing.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// If a join of the section should be run this way, the most that its left side may take in memory. A later
// join's left side is known only by its source until it has been computed.
std::optional<size_t> bytes_for_sieve(const Section& section, const JoinSpec& join, Storage& storage);

// The last step for a later join's left side. It throws LeftTooLarge if the rows would exceed `most_bytes`.
struct LeftTooLarge {};
StepPtr make_hold_left_step(size_t most_bytes, Table& into);

// Some rows of the right side, and for each its position among all.
struct NumberedRows {
  Loaded rows;
  Column positions;
};

// Tests batches of the right side of a join against its whole left side.
class Sieve {
 public:
  Sieve(Sources& sources, const Section& section, JoinSpec join, const Table& left, const Context& context);

  void rule_out(const SourceReader& reader, PartFlags& needed) const;
  // The rows that match some left row, or else the others.
  RowMask rows_where(const Table& right, bool has_match) const;
  // Throws if `validate` allows a right row one match, and one has more. The batch starts at `first_row`.
  void validate(const Table& right, size_t first_row) const;
  // Whether a right row that loses to others among some rows also loses among all.
  bool picks_for_each_left_row() const;
  RowMask picked_rows(const Table& right) const;
  const Context& context() const { return context_; }
  size_t left_rows() const { return left_keys_.rows; }

 private:
  JoinSpec join_;
  Context context_;
  std::unique_ptr<KeyTyping> typing_;
  Table left_keys_, right_key_shape_;
  std::optional<JoinOperator> swapped_;
};

// The last step of the right side's first pass.
StepPtr make_sieve_step(const Sieve& sieve, NumberedRows& into);

// Pushes the rows of the right side to a step, once more.
using RunRightSide = std::function<void(StepPtr)>;
// The join's step, given what the sieve kept. If it shows unmatched right rows, those take a second pass.
StepPtr make_sieved_join_step(Sources& sources, const Section& section, const JoinSpec& join,
                              const Sieve& sieve, const NumberedRows& right, RunRightSide run_right_side);

}  // namespace condjoin
