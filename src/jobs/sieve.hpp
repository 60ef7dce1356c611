// A join whose right side is the larger one holds its left side, and streams the right through a sieve. That
// keeps the right rows which can reach the result, in their order, so the join of those gives the same rows
// in the same order as the join of all.
#pragma once

#include <functional>

#include "exec/join_operator.hpp"
#include "jobs/key_typing.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// Whether the section's first join should be run this way.
bool prefers_sieve(const Section& section, Storage& storage);

// Some rows of the right side, and for each its position among all.
struct NumberedRows {
  Loaded rows;
  Column positions;
};

// Tests batches of the right side of a section's first join against its whole left side.
class Sieve {
 public:
  Sieve(Sources& sources, const Section& section, const Table& left, const Context& context);

  void rule_out(const SourceReader& reader, PartFlags& needed) const;
  // The rows that match some left row, or else the others.
  RowMask rows_where(const Table& right, bool has_match) const;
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
StepPtr make_sieved_join_step(Sources& sources, const Section& section, const Sieve& sieve,
                              const NumberedRows& right, RunRightSide run_right_side);

}  // namespace condjoin
