// The steps of a running job. Batches are pushed through a tree of them, whose root reads a source.
#pragma once

#include "expr/list_audit.hpp"
#include "jobs/part_filter.hpp"
#include "jobs/sources.hpp"

namespace condjoin {

struct ListCount {
  std::string column;
  size_t identifiers = 0;
  size_t never_seen = 0;
  std::vector<std::string> first_never_seen;
};

// Names no file, since a cached one serves any file with the same bytes.
struct Report {
  size_t rows_in = 0;
  size_t rows_out = 0;
  std::vector<ListCount> lists;
  std::vector<Warning> warnings;
  std::vector<std::string> notes;

  // Takes over what was found while reading a list or a right side.
  void include(const Report& other);
};

// A whole selection in memory.
struct Loaded {
  Table table;
  Report report;
};

struct Batch {
  Table table;
  // For messages: the source's row of each row, counted on from `first_row` unless they are listed.
  size_t first_row = 0;
  std::span<const size_t> row_numbers;
};

// A step gets at least one batch, perhaps an empty one, and passes on at least one.
class Step {
 public:
  virtual ~Step() = default;
  virtual void push(const Batch& batch) = 0;
  // Asked before any batch, of a step that gets its rows straight from `reader`. It clears the flags of the
  // parts whose rows it would all drop, and is then told of skipped rows in place of getting them.
  virtual void rule_out(const SourceReader& /*reader*/, PartFlags& /*needed*/) {}
  virtual void count_skipped(size_t /*rows*/) {}
  // Passes on what it held back.
  virtual void finish() {}
  virtual void add_to(Report&) const {}

  std::vector<Step*> followers;

 protected:
  void emit(const Batch& batch) const {
    for (Step* follower : followers) follower->push(batch);
  }
};

using StepPtr = std::unique_ptr<Step>;

// What a list file gave.
struct LoadedList {
  std::shared_ptr<const KeySet> keys;
  Report report;
};

StepPtr make_slice_step(const Selection& selection);
StepPtr make_rows_step(const Selection& selection);
StepPtr make_where_step(Sources& sources, const Selection& selection);
// `lists` has an element for each entry.
StepPtr make_reindex_step(Sources& sources, const Selection& selection, std::vector<LoadedList> lists);
StepPtr make_select_step(const Section& section);
StepPtr make_join_step(Sources& sources, const Section& section, const JoinSpec& join, const Loaded& right,
                       const Context& context);
StepPtr make_write_step(Sources& sources, Storage& storage, const Section& section, size_t number);
StepPtr make_collect_step(const Selection& selection, Table& into);

// The position of an entry's column.
size_t find_column_of(const Entry& entry, const Table& table, const Source& source);

}  // namespace condjoin
