#include "aggregate/block_fold.hpp"

namespace condjoin {
namespace {

// Building summaries costs about as much as reading this many matches one by one, for each position of the
// index.
constexpr uint64_t kMatchesPerSummarizedPosition = 2;
// Summaries that cost nothing to build still save nothing up to this many matches for each left row.
constexpr uint64_t kMatchesPerSummarizedRow = 2;
// Summaries are read for every left row, which costs more than reading one match for each this many.
constexpr uint64_t kRowsPerSparseMatch = 4;

}  // namespace

size_t BlockFold::value_folds() const {
  return std::ranges::count_if(totals_, [](const auto& totals) { return totals->reads_values(); });
}

void BlockFold::add_result(Result& result) {
  results_.push_back(&result);
  add_writer([&result](const MatchBlock& block) { result.write(block); });
}

void BlockFold::keep_all() {
  keeps_all_ = true;
  for (const auto& totals : totals_) totals->keep_all(left_rows_);
}

void BlockFold::finish() {
  if (keeps_all_) {
    parallel_blocks(left_rows_, [&](size_t begin, size_t count) {
      for (const Writer& write : writers_) write({.begin = begin, .end = begin + count});
    });
  }
  writers_.clear();
  results_.clear();
  totals_.clear();
  order_.reset();
}

void BlockFold::use_index(std::shared_ptr<const RowOrder> order) {
  order_ = std::move(order);
  for (const auto& totals : totals_) totals->use_index(order_);
  for (Result* result : results_) result->start(order_);
  if (value_folds() > 0) finders_.emplace();
}

// Reading matches one by one may cost in all what summaries would, and each block gets its rows' share of
// that. No block looks at what another has spent, so the result does not depend on the order in which threads
// take them.
uint64_t BlockFold::budget_of(size_t rows) const {
  if (summaries_ == Summaries::never) return UINT64_MAX;
  if (summaries_ == Summaries::reused) return kMatchesPerSummarizedRow * rows;
  return kMatchesPerSummarizedPosition * order_->size * rows / left_rows_ + rows / kRowsPerSparseMatch;
}

void BlockFold::add(const MatchBlock& matches) {
  const MatchBlock block = finders_ ? (*finders_)[matches.worker].with_windows(matches) : matches;
  for (const auto& totals : totals_) totals->fold(block, budget_of(block.rows()));
  if (keeps_all_) return;
  for (const Writer& write : writers_) write(block);
}

void BlockFold::add_round(const Round& round) {
  for (const auto& totals : totals_) totals->add_round(round);
}

void BlockFold::add_listed(std::span<const Piece> pieces, const Row* rows) {
  for (const auto& totals : totals_) totals->add_listed(pieces, rows);
}

}  // namespace condjoin
