#include "aggregate/match_folds.hpp"

namespace condjoin {

MatchCounts::MatchCounts(size_t left_rows)
    : fold_(left_rows, BlockFold::Summaries::built_for_this), counts_(left_rows) {
  fold_.add_writer([this, &matches = fold_.matches()](const MatchBlock& block) {
    std::copy_n(matches.of(block), block.rows(), &counts_[block.begin]);
  });
}

Buffer<uint32_t> MatchCounts::finish() {
  fold_.finish();
  return std::move(counts_);
}

BestMatches::BestMatches(AggregateCache& cache, Keep::Rule rule, const Column* column, size_t right_rows,
                         size_t left_rows)
    : fold_(left_rows, summaries_with(cache)), rows_(left_rows) {
  write(add_pick(fold_, cache, rule, column, right_rows, Pick::Missing::ranked_last));
}

BestMatches::BestMatches(AggregateCache& cache, const std::shared_ptr<const Ranking>& ranking,
                         size_t left_rows)
    : fold_(left_rows, summaries_with(cache)), rows_(left_rows) {
  write(add_pick(fold_, cache, ranking));
}

void BestMatches::write(Pick pick) {
  fold_.add_writer([this, pick = std::move(pick)](const MatchBlock& block) {
    pick.write_rows(block, &rows_[block.begin]);
  });
}

Buffer<Row> BestMatches::finish() {
  fold_.finish();
  return std::move(rows_);
}

}  // namespace condjoin
