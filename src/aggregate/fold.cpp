#include "aggregate/fold.hpp"

#include "base/trace.hpp"

namespace condjoin {

void fold_probed(const Prober& prober, std::span<Fold* const> folds) {
  for (Fold* fold : folds) fold->use_index(prober.order);
  PerWorker<BlockMaker> makers;
  const auto add = [&](const MatchBlock& block) {
    for (Fold* fold : folds) fold->add(block);
  };
  if (prober.finds_runs()) {
    prober.for_each_block([&](size_t begin, size_t count, Prober::Workspace& workspace, size_t worker) {
      prober.find_runs(begin, count, workspace);
      add(makers[worker].of_runs(workspace.runs.begins, workspace.runs.ends, begin, begin + count, worker));
    });
  } else {
    prober.probe_all(Goal::all, [&](std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) {
      if (begin < end) add(makers[worker].of_pieces(pieces, begin, end, worker));
    });
  }
}

void fold_swept(const LeftBoxes& left, std::span<Fold* const> folds) {
  const Phase phase("probe");
  for (Fold* fold : folds) fold->use_sweep();
  sweep(left, std::vector<RoundSink*>(folds.begin(), folds.end()));
}

}  // namespace condjoin
