#pragma once

#include "exec/joiner.hpp"
#include "exec/output.hpp"

namespace condjoin {

// A join whose left side comes in parts and whose result leaves in batches. It holds the right side, the
// matches of a window of left rows, and one batch.
class JoinStream {
 public:
  // `prepared` should be reused. `shape` has the left columns; its rows are not joined.
  JoinStream(std::shared_ptr<PreparedRight> prepared, const Input& shape, Input right, JoinOptions options,
             size_t batch_rows);

  // The result's columns, with no rows.
  Table empty_result() const;

  // Call each only once `next` has returned nothing. `finish` releases the unmatched right rows.
  void push(Input left);
  void finish();

  // A batch of 1 to batch_rows rows, or nothing until more is pushed.
  std::optional<Table> next();

 private:
  struct Window {
    Output output;
    Matches matches;
    std::vector<Matches::Part> parts;
    size_t next_part = 0;
  };

  void open_window();
  std::optional<Table> gather_more();

  std::shared_ptr<PreparedRight> prepared_;
  Input shape_, right_, left_;
  Joiner joiner_;
  size_t batch_rows_;
  size_t window_rows_ = 0;
  size_t left_done_ = 0;    // of the part in hand
  size_t left_before_ = 0;  // in all windows so far
  std::optional<Window> window_;
  Buffer<Row> unmatched_;
  size_t unmatched_done_ = 0;
  Table gathered_;
  size_t gathered_done_ = 0;
  uint64_t produced_ = 0;
};

}  // namespace condjoin
