#pragma once

#include "column/column.hpp"
#include "filter/entry.hpp"

namespace condjoin {

// What one join or antijoin entry has met, over all batches so far.
struct ListReport {
  size_t entry;  // its position among the entries
  size_t identifiers;
  size_t never_seen;
  std::vector<std::string> first_never_seen;  // a few, in the list's order
  std::optional<Warning> warning;             // membership-no-match
};

// Entries that must all hold. Built once, and applied to the batches of one table in turn.
class RowFilter {
 public:
  // Throws the first problem that check_entry finds.
  explicit RowFilter(std::vector<Entry> entries);
  RowFilter(RowFilter&&) noexcept;
  ~RowFilter();

  // The rows of `batch` that pass. Messages count its rows from `first_row`, or call row i row_numbers[i].
  Table apply(const Table& batch, size_t first_row = 0, std::span<const size_t> row_numbers = {});

  // A list sees every row that is given to apply, including those that other entries drop.
  std::vector<ListReport> reports() const;
};

}  // namespace condjoin
