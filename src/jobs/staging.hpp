// Prepares a section's join for a cluster, which has no files to survey and so compares columns as it gets
// them. A side with text is staged: written once to a Parquet file, where the keys that a local join would
// make stand beside the cells as written. The join is then rewritten to compare the former and carry the
// latter.
#pragma once

#include <memory>
#include <set>

#include "jobs/key_typing.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// The arguments of the join that depend on its columns, with every name exact.
struct StagedJoin {
  std::vector<std::string> on;
  NamedTexts by;
  std::string keep;  // empty unless it has a ranking
  NamedTexts added, aggregates;
  NamedTexts left_columns, right_columns;  // each with its name in the result
  // A `by` column of the result, and the added column that must take its place.
  NamedTexts replaced;
  std::vector<Warning> warnings;
};

// For a section with one join.
class Staging {
 public:
  Staging(Sources& sources, const Job& job, const Section& section);

  const Selection& selection(Side side) const { return side == Side::left ? section_.source : join_.with; }
  // Whether the join reads columns that this side's source does not have.
  bool adds_columns(Side side) const;
  // The last step of one side. It writes to the output 0 for the left, or 1 for the right.
  StepPtr make_step(Side side, Storage& storage) const;
  const StagedJoin& join() const { return staged_; }

 private:
  struct Columns {
    std::vector<bool> is_needed;      // by the source's columns
    std::set<std::string> keys;       // those of KeyTyping that the source does not have as they are
    std::set<std::string> spellings;  // the columns whose cells are also staged as text
  };

  Columns& columns_of(Side side) { return side == Side::left ? left_ : right_; }
  const Columns& columns_of(Side side) const { return side == Side::left ? left_ : right_; }
  const Table& shape_of(Side side) const { return sources_.open(selection(side).source).shape(); }
  void choose_keys(Side side);
  void refuse_picked_addresses() const;
  std::string key_name(Side side, const std::string& name) const;
  NamedTexts carried_columns(Side side) const;
  void spell_expressions();
  void merge_by_columns(const std::string& left_name, const std::string& right_name);
  Table staged_rows(Side side, const Table& batch) const;

  Sources& sources_;
  const Section& section_;
  Section as_parquet_;
  JoinSpec join_;
  std::unique_ptr<KeyTyping> typing_;
  Columns left_, right_;
  StagedJoin staged_;
};

}  // namespace condjoin
