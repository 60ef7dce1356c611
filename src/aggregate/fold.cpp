#include "aggregate/fold.hpp"

#include "base/trace.hpp"

namespace condjoin {

void fold_probed(const Prober& prober, std::span<Fold* const> folds) {
  for (Fold* fold : folds) fold->use_index(prober.order);
  PerWorker<BlockMaker> makers;
  prober.probe_all(Goal::all, [&](std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) {
    if (begin == end) return;
    const MatchBlock block = makers[worker].of_pieces(pieces, begin, end, worker);
    for (Fold* fold : folds) fold->add(block);
  });
}

void fold_swept(const LeftBoxes& left, std::span<Fold* const> folds) {
  const Phase phase("probe");
  for (Fold* fold : folds) fold->use_sweep();
  sweep(left, std::vector<RoundSink*>(folds.begin(), folds.end()));
}

}  // namespace condjoin
