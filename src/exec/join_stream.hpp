// Drives a join whose left side comes in parts and whose result leaves in batches: push a part, take batches
// until there are none, and finish. It holds the right side, the matches of a portion of left rows, and one
// batch. What is built for the right side lasts from one part to the next.
#pragma once

#include "exec/join_operator.hpp"
#include "exec/match_finder.hpp"
#include "exec/output.hpp"

namespace condjoin {

class JoinStream {
 public:
  // `shape` has the left columns; its rows are not joined. Throws the errors about columns and types.
  JoinStream(const JoinOperator& join, const Input& shape, size_t batch_rows);
  JoinStream(const JoinStream&) = delete;
  JoinStream& operator=(const JoinStream&) = delete;

  // The result's columns, with no rows.
  const Table& empty_result() const { return empty_result_; }

  // Call each only once `next` has returned nothing. `finish` releases the unmatched right rows.
  void push(Input left);
  void finish();
  // A batch of 1 to batch_rows rows, or nothing until more is pushed.
  std::optional<Table> next();

  // So far. The unmatched rows are not counted under aggregates.
  uint64_t left_rows() const { return left_before_; }
  uint64_t unmatched_left_rows() const { return unmatched_left_; }

 private:
  struct Portion {
    Output output;
    Found found;
    // What is left to gather: parts of the matches, or rows of the picks.
    std::vector<Matches::Part> parts;
    size_t done = 0;
    size_t size = 0;
  };

  const JoinRequest& request() const { return join_.request(); }
  void open_portion();
  std::optional<Table> gather_more();
  Table gather_portion();

  JoinOperator join_;
  Input shape_, left_;
  MatchFinder finder_;
  ShownRightRows shown_;
  size_t batch_rows_;
  Table empty_result_;

  size_t left_done_ = 0;    // of the part in hand
  size_t left_before_ = 0;  // in all portions so far
  uint64_t unmatched_left_ = 0;
  std::optional<Portion> portion_;
  Buffer<Row> unmatched_right_;
  size_t unmatched_right_done_ = 0;
  Table gathered_;
  size_t gathered_done_ = 0;
  uint64_t produced_ = 0;
};

}  // namespace condjoin
