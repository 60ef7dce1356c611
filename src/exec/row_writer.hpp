// Gathers the columns of a result from pairs of rows, straight into its buffers.
#pragma once

#include "expr/tree.hpp"
#include "kernels/gather.hpp"

namespace condjoin {

struct ResultColumn {
  enum class From {
    left,
    right,
    both,       // `source` has the left rows and then the right rows, and a left value wins
    indicator,  // `source` has a row for each Indicator
  };
  From from;
  Column source;
};

// Which sides a result row has, in pandas' order.
enum Indicator : Row { kLeftOnly, kRightOnly, kBoth };

class RowWriter {
 public:
  struct Layout {
    uint64_t rows;
    // Whether some row lacks that side.
    bool pads_left = false;
    bool pads_right = false;
    // If set, the result has the left rows from this one on, each once, so their columns are not copied.
    std::optional<size_t> unchanged_left_from;
    // Where the right rows start in the source of a column from both sides.
    size_t left_rows = 0;
    // An anti join's rows are written as pairs.
    Indicator if_paired = kBoth;
  };

  // `columns` must outlive the writer.
  RowWriter(std::span<const ResultColumn> columns, const Layout& layout);

  // The result rows from `at` on. Threads may write disjoint ranges at once. `left` may be empty if the left
  // rows are unchanged.
  void write(uint64_t at, std::span<const Row> left, std::span<const Row> right) const;
  // Rows of one side, beside nulls. In parallel.
  void write_unmatched(uint64_t at, Side side, std::span<const Row> rows) const;
  // Call once, after every row is written.
  Table finish() const;

  // The least memory that a row takes.
  static double row_bytes(std::span<const ResultColumn> columns);

 private:
  void write_slice(uint64_t at, std::span<const Row> left, std::span<const Row> right) const;

  std::span<const ResultColumn> columns_;
  Layout layout_;
  // Null for a column that is not copied.
  std::vector<std::unique_ptr<Gather>> gathers_;
};

}  // namespace condjoin
