// A prober finds the matches of any block of left rows. It is the source of every sink but a sweep's.
#pragma once

#include <atomic>

#include "index/right_index.hpp"

namespace condjoin {

// Thrown by a prober that has used up its budget.
struct OverBudget : std::exception {};

// How many more right rows may be tested before the plan should give way to a safer one. Whether it runs out
// does not depend on the threads.
class TestBudget {
 public:
  explicit TestBudget(double rows)
      : allowed_(static_cast<int64_t>(std::min(rows, kLargestBudget))), rows_(allowed_) {}
  void spend(size_t rows) {
    if (rows_.fetch_sub(static_cast<int64_t>(rows), std::memory_order_relaxed) < static_cast<int64_t>(rows))
      throw OverBudget();
  }
  // For another pass over all left rows.
  void renew() { rows_ = allowed_; }
  // For rows that a sink probes again after its pass.
  void lift() { rows_ = INT64_MAX; }

 private:
  static constexpr double kLargestBudget = 0x1p62;  // fits an int64_t

  int64_t allowed_;
  std::atomic<int64_t> rows_;
};

class Prober {
 public:
  // A thread's scratch memory.
  struct Workspace {
    Boxes boxes;
    Pieces pieces;
    Runs runs;
    std::vector<std::unique_ptr<Workspace>> wrapped;

    // For a prober that wraps others: the workspace of one of those.
    Workspace& inner(size_t i = 0) {
      while (wrapped.size() <= i) wrapped.push_back(std::make_unique_for_overwrite<Workspace>());
      return *wrapped[i];
    }
  };
  // Gets the pieces of the left rows [begin, end).
  using Consume = std::function<void(std::span<const Piece>, size_t begin, size_t end, size_t worker)>;

  virtual ~Prober() = default;

  size_t left_rows = 0;
  size_t block_rows = kBlockRows;  // fewer where a row is much work, so that threads share it evenly
  std::shared_ptr<const RowOrder> order;

  // Calls body(begin, count, workspace, worker) for each block of left rows, in parallel.
  void for_each_block(const std::function<void(size_t, size_t, Workspace&, size_t)>& body) const;

  // Passes the matches of the left rows [begin, end) to `consume`. There are at most kBlockRows rows.
  void probe(size_t begin, size_t end, Goal goal, Workspace& workspace, const Pieces::Consume& consume) const;
  // All rows, in parallel.
  void probe_all(Goal goal, const Consume& consume) const;

  // Whether each row's matches are one run. Then find_runs can fill workspace.runs, with no pieces.
  virtual bool finds_runs() const { return false; }
  virtual void find_runs(size_t /*begin*/, size_t /*count*/, Workspace&) const {}

  // One right row, or kNoRow, for each of at most kBlockRows left rows. With Goal::all that is the row's only
  // match, and the result is false if some row has several.
  bool pick(size_t begin, size_t count, Goal goal, Workspace& workspace, Row* out) const;

 private:
  virtual void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const = 0;
};

// Turns each block of left rows into boxes, and looks those up in the index.
std::unique_ptr<Prober> make_index_prober(std::shared_ptr<const LeftBoxes> left,
                                          std::shared_ptr<const RightIndex> index,
                                          std::shared_ptr<TestBudget> budget = nullptr);

// Over matches that are known already. Those of left row i ascend, and begin at right_rows[starts[i]].
std::unique_ptr<Prober> make_listed_prober(Buffer<uint32_t> starts, Buffer<Row> right_rows);

}  // namespace condjoin
