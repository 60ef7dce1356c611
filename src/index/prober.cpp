#include "index/prober.hpp"

#include "base/trace.hpp"
#include "index/refine.hpp"

namespace condjoin {
namespace {

class IndexProber final : public Prober {
 public:
  IndexProber(std::shared_ptr<const RightKeys> right, std::shared_ptr<const LeftBoxes> left,
              std::shared_ptr<const Index> index)
      : right_(std::move(right)), left_(std::move(left)), index_(std::move(index)) {
    left_rows = left_->rows();
    order = index_->order();
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    workspace.boxes.resize(count, right_->dimensions.size());
    left_->fill(begin, count, workspace.boxes);
    index_->probe(workspace.boxes, goal, workspace.pieces);
  }

  std::shared_ptr<const RightKeys> right_;
  std::shared_ptr<const LeftBoxes> left_;
  std::shared_ptr<const Index> index_;
};

class ListedProber final : public Prober {
 public:
  ListedProber(Buffer<uint32_t> starts, Buffer<Row> right_rows) : starts_(std::move(starts)) {
    left_rows = starts_.size() - 1;
    block_rows = std::clamp<size_t>(kLightGrain * left_rows / (right_rows.size() + 1), 1, kBlockRows);
    order = std::make_shared<RowOrder>(RowOrder{std::move(right_rows), true});
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    Candidates candidates[kBlockRows + 1], *next = candidates;
    for (size_t i = 0; i < count; ++i) add_candidates(next, i, starts_[begin + i], starts_[begin + i + 1]);
    refine({candidates, next}, {}, kNoDimension, workspace.boxes, goal, workspace.pieces);
  }

  Buffer<uint32_t> starts_;
};

}  // namespace

void Prober::probe(size_t begin, size_t end, Goal goal, Workspace& workspace,
                   const Pieces::Consume& consume) const {
  workspace.pieces.start(begin, consume);
  find(begin, end - begin, goal, workspace);
  workspace.pieces.finish(end);
}

void Prober::probe_all(
    Goal goal, const std::function<void(std::span<const Piece>, size_t, size_t, size_t)>& consume) const {
  const Phase phase("probe");
  PerWorker<Workspace> workspaces;
  parallel_tasks(ceil_div(left_rows, block_rows), [&](size_t block, size_t worker) {
    probe(block * block_rows, std::min(left_rows, (block + 1) * block_rows), goal, workspaces[worker],
          [&consume, worker](std::span<const Piece> pieces, size_t begin, size_t end) {
            consume(pieces, begin, end, worker);
          });
  });
}

std::unique_ptr<Prober> make_index_prober(std::shared_ptr<const RightKeys> right,
                                          std::shared_ptr<const LeftBoxes> left,
                                          std::shared_ptr<const Index> index) {
  return std::make_unique<IndexProber>(std::move(right), std::move(left), std::move(index));
}

std::unique_ptr<Prober> make_listed_prober(Buffer<uint32_t> starts, Buffer<Row> right_rows) {
  return std::make_unique<ListedProber>(std::move(starts), std::move(right_rows));
}

}  // namespace condjoin
