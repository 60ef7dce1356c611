#include "index/prober.hpp"

#include "base/trace.hpp"
#include "index/run_kernels.hpp"

namespace condjoin {
namespace {

// With at least this many blocks, the first is probed on its own before the parallel loop starts.
constexpr size_t kLeastBlocksToLead = 64;
// A task costs as much as a hundred rows, so it takes several blocks where the threads still get many each.
constexpr size_t kLeastTasksPerThread = 64;
constexpr size_t kMostBlocksOfTask = 16;

// Pieces for a prober that finds runs.
void emit_runs(const Prober& prober, size_t begin, size_t count, Goal goal, Prober::Workspace& workspace) {
  prober.find_runs(begin, count, workspace);
  accept_runs(workspace.runs, goal, workspace.pieces);
}

class IndexProber final : public Prober {
 public:
  IndexProber(std::shared_ptr<const LeftBoxes> left, std::shared_ptr<const RightIndex> index,
              std::shared_ptr<TestBudget> budget)
      : left_(std::move(left)),
        index_(std::move(index)),
        budget_(std::move(budget)),
        run_index_(dynamic_cast<const RunIndex*>(index_.get())) {
    left_rows = left_->rows();
    order = index_->order();
  }

  bool finds_runs() const override { return run_index_ != nullptr; }

  void find_runs(size_t begin, size_t count, Workspace& workspace) const override {
    workspace.runs.first_row = begin;
    run_index_->find_runs(*left_, begin, count, workspace.runs);
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    if (run_index_) return emit_runs(*this, begin, count, goal, workspace);
    index_->probe(boxes_of(begin, count, workspace), goal, workspace.pieces);
    if (budget_) budget_->spend(std::exchange(workspace.pieces.tested_rows, 0));
  }

  const Boxes& boxes_of(size_t begin, size_t count, Workspace& workspace) const {
    workspace.boxes.resize(count, left_->dimensions());
    left_->fill(begin, count, workspace.boxes);
    return workspace.boxes;
  }

  std::shared_ptr<const LeftBoxes> left_;
  std::shared_ptr<const RightIndex> index_;
  std::shared_ptr<TestBudget> budget_;
  const RunIndex* run_index_;  // `index_` if it finds runs, or null
};

class ListedProber final : public Prober {
 public:
  ListedProber(Buffer<uint32_t> starts, Buffer<Row> right_rows) : starts_(std::move(starts)) {
    left_rows = starts_.size() - 1;
    // A block has about kLightGrain pairs.
    block_rows = std::clamp<size_t>(kLightGrain * left_rows / (right_rows.size() + 1), 1, kBlockRows);
    order = std::make_shared<RowOrder>(std::move(right_rows), true);
  }

  bool finds_runs() const override { return true; }

  void find_runs(size_t begin, size_t count, Workspace& workspace) const override {
    Runs& runs = workspace.runs;
    runs.first_row = begin;
    runs.count = count;
    std::copy_n(&starts_[begin], count, runs.begins);
    std::copy_n(&starts_[begin + 1], count, runs.ends);
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    emit_runs(*this, begin, count, goal, workspace);
  }

  Buffer<uint32_t> starts_;
};

}  // namespace

void Prober::for_each_block(const std::function<void(size_t, size_t, Workspace&, size_t)>& body) const {
  const Phase phase("probe");
  // On the heap and not zeroed: a workspace is large, and most workers of a small join never need one.
  PerWorker<std::unique_ptr<Workspace>> workspaces;
  const auto run = [&](size_t block, size_t worker) {
    if (!workspaces[worker]) workspaces[worker] = std::make_unique_for_overwrite<Workspace>();
    const size_t begin = block * block_rows;
    body(begin, std::min(block_rows, left_rows - begin), *workspaces[worker], worker);
  };
  // An index builds some parts on first use. Inside the loop that would be left to one thread.
  const size_t blocks = ceil_div(left_rows, block_rows), ahead = blocks >= kLeastBlocksToLead ? 1 : 0;
  if (ahead > 0) run(0, 0);
  const size_t grain =
      std::clamp<size_t>(blocks / (kLeastTasksPerThread * thread_count()), 1, kMostBlocksOfTask);
  parallel_tasks(ceil_div(blocks - ahead, grain), [&](size_t task, size_t worker) {
    const size_t first = ahead + task * grain;
    for (size_t block = first; block < std::min(first + grain, blocks); ++block) run(block, worker);
  });
}

void Prober::probe(size_t begin, size_t end, Goal goal, Workspace& workspace,
                   const Pieces::Consume& consume) const {
  workspace.pieces.start(begin, consume);
  find(begin, end - begin, goal, workspace);
  workspace.pieces.finish(end);
}

void Prober::probe_all(Goal goal, const Consume& consume) const {
  for_each_block([&](size_t first, size_t count, Workspace& workspace, size_t worker) {
    probe(first, first + count, goal, workspace,
          [&consume, worker](std::span<const Piece> pieces, size_t begin, size_t end) {
            consume(pieces, begin, end, worker);
          });
  });
}

bool Prober::pick(size_t begin, size_t count, Goal goal, Workspace& workspace, Row* out) const {
  if (finds_runs()) {
    find_runs(begin, count, workspace);
    return pick_from_runs(workspace.runs, goal, *order, out);
  }
  std::fill_n(out, count, kNoRow);
  bool several = false;
  probe(begin, begin + count, goal, workspace, [&](std::span<const Piece> pieces, size_t, size_t) {
    Row previous = kNoRow;
    for (const Piece& piece : pieces) {
      several |= (piece.count() > 1) | (piece.row() == previous);
      previous = piece.row();
      out[piece.row() - begin] =
          order->row_at(piece.begin + (piece.is_run() ? 0 : std::countr_zero(piece.content)));
    }
  });
  return !several;
}

std::unique_ptr<Prober> make_index_prober(std::shared_ptr<const LeftBoxes> left,
                                          std::shared_ptr<const RightIndex> index,
                                          std::shared_ptr<TestBudget> budget) {
  return std::make_unique<IndexProber>(std::move(left), std::move(index), std::move(budget));
}

std::unique_ptr<Prober> make_listed_prober(Buffer<uint32_t> starts, Buffer<Row> right_rows) {
  return std::make_unique<ListedProber>(std::move(starts), std::move(right_rows));
}

}  // namespace condjoin
