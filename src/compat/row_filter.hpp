// Tablassert's row filters. Each entry becomes a bound expression, and the lists among them are audited.
#pragma once

#include "compat/entry.hpp"
#include "expr/list_audit.hpp"

namespace condjoin {

// Entries that must all hold. Built once, and applied to the batches of one table in turn.
class RowFilter {
 public:
  // Throws check_entry's first problem. Without `counts_identifiers`, reports have only warnings.
  explicit RowFilter(std::vector<Entry> entries, bool counts_identifiers = true);
  RowFilter(RowFilter&&) noexcept;
  RowFilter(const RowFilter&) = delete;
  ~RowFilter();

  // The rows of `batch` that pass. Messages count its rows from `first_row`, or call row i row_numbers[i].
  Table apply(const Table& batch, size_t first_row = 0, std::span<const size_t> row_numbers = {});

  // The two halves of apply: the position of each entry's column, and then the test of those columns.
  std::vector<size_t> find_columns(const std::vector<std::string>& names) const;
  RowMask select(const Table& cells, size_t first_row = 0, std::span<const size_t> row_numbers = {});

  // One for each join or antijoin. A list sees every row, including those that other entries drop.
  std::vector<ListReport> reports() const;

 private:
  class Operation;
  std::vector<std::unique_ptr<Operation>> operations_;
};

}  // namespace condjoin
