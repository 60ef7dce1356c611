// The part of Search that feeds a plan's pieces to the sinks.
#include "aggregate/match_folds.hpp"
#include "exec/search.hpp"
#include "kernels/gather.hpp"
#include "keys/distances.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeastTriedRight = 65536;
constexpr size_t kTriedShare = 128;
constexpr size_t kTriedLeftRows = 32;

}  // namespace

void Search::run_folds(const Prober* prober, std::span<Fold* const> folds) {
  prober ? fold_probed(*prober, folds) : fold_swept(*keys_, *boxes_, folds);
}

void Search::fold(std::span<Fold* const> folds, size_t value_folds) {
  const Need need{Need::Purpose::folds, value_folds};
  run_folds(prober(need).get(), folds);
  release();
}

Buffer<uint32_t> Search::counts() {
  MatchCounts counts(left_.rows);
  fold(counts.folds(), 0);
  return counts.finish();
}

Table compared_columns(const Conditions& conditions, Side side, Table table) {
  const std::vector<std::string> names = conditions.columns(side);
  std::erase_if(table.columns,
                [&](const Column& column) { return std::ranges::count(names, column.name) == 0; });
  return table;
}

Table Search::left_at(std::span<const Row> rows) const {
  return take(compared_columns(prepared_.conditions(), Side::left, left_), rows);
}

Buffer<Row> Search::pick(const Keep& keep) {
  if (keep.rule == Keep::Rule::nearest) return pick_nearest(keep);
  std::optional<Buffer<Row>> picks = pick_near_end(keep);
  return picks ? std::move(*picks) : pick_by_plan(keep);
}

// Where matches are plentiful, most left rows have one among the first few right rows (for `last`, the last
// few). Only the others go on to the whole table, which often then needs no index, or no reading at all.
std::optional<Buffer<Row>> Search::pick_near_end(const Keep& keep) {
  if (keep.rule >= Keep::Rule::smallest || right_.rows < kLeastTriedRight || left_.rows == 0 ||
      prepared_.reused() || forced_strategy())
    return std::nullopt;
  const size_t rows = right_.rows / kTriedShare,
               first = keep.rule == Keep::Rule::last ? right_.rows - rows : 0;
  const Table end = right_.slice(first, rows);

  std::array<Row, kTriedLeftRows> sample;
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = scattered(i, left_.rows);
  PreparedRight for_end(prepared_.conditions(), false);
  const Buffer<Row> tried = Search(for_end, left_at(sample), end).pick_by_plan(keep);
  if (4 * std::ranges::count(tried, kNoRow) > std::ssize(tried)) return std::nullopt;

  Buffer<Row> picks = Search(for_end, left_, end).pick_by_plan(keep);
  const Buffer<Row> rest = rows_where(picks.size(), [&](size_t row) { return picks[row] == kNoRow; });
  for (size_t row = 0; first > 0 && row < picks.size(); ++row) picks[row] += first;
  if (rest.empty()) return picks;
  const Buffer<Row> others = Search(prepared_, left_at(rest), right_).pick_by_plan(keep);
  for (size_t i = 0; i < rest.size(); ++i) picks[rest[i]] = others[i];
  return picks;
}

Buffer<Row> Search::pick_by_plan(const Keep& keep) {
  const Need need = need_of(keep);
  const std::shared_ptr<const Prober> source = prober(need);
  Buffer<Row> picks;
  if (const Goal goal = plan(need).goal; goal != Goal::all) {
    picks = Buffer<Row>(left_.rows);
    source->probe_all(goal, [out = picks.data(), rows = source->order->rows.data()](
                                std::span<const Piece> pieces, size_t begin, size_t end, size_t) {
      std::fill(out + begin, out + end, kNoRow);
      for (const Piece& piece : pieces) out[piece.row()] = rows[piece.begin];
    });
  } else {
    const auto ranks =
        ranking(keep.rule == Keep::Rule::any ? Keep::Rule::first : keep.rule, need.ranked_column);
    BestMatches best(prepared_.aggregate_cache(), ranks, left_.rows);
    run_folds(source.get(), best.folds());
    picks = best.finish();
  }
  release();
  return picks;
}

// The nearest match is the largest at or below the value, or the smallest above it.
Buffer<Row> Search::pick_nearest(const Keep& keep) {
  const Column &value = left_.column(keep.left_column, table_name(Side::left)),
               &target = right_.column(keep.right_column, table_name(Side::right));
  const auto best_on = [&](const char* op, Keep::Rule rule) {
    const Expr side = compare_columns(keep.left_column, keep.right_column, op);
    const auto narrowed = prepared_.cached<PreparedRight>("with " + side.text(), [&] {
      Conditions conditions = prepared_.conditions();
      conditions.on.push_back(side);
      return std::make_shared<PreparedRight>(std::move(conditions), prepared_.reused());
    });
    return Search(*narrowed, left_, right_).pick({.rule = rule, .right_column = keep.right_column});
  };
  require_distances(value, target);
  Buffer<Row> picks = best_on(">=", Keep::Rule::largest);
  const Buffer<Row> above = best_on("<", Keep::Rule::smallest);
  const Buffer<uint8_t> is_nearer = nearer_above(value, take(target, picks, true), take(target, above, true));
  parallel_blocks(left_.rows, [&](size_t begin, size_t count) {
    for (size_t row = begin; row < begin + count; ++row)
      picks[row] ^= (picks[row] ^ above[row]) & -Row{is_nearer[row] != 0 || picks[row] == kNoRow};
  });
  // What is left are matches without a distance, which rank last.
  if ((may_have_missing(value) || may_have_missing(target)) &&
      std::ranges::find(picks, kNoRow) != picks.end()) {
    const Buffer<Row> first = pick({Keep::Rule::first});
    for (size_t row = 0; row < left_.rows; ++row) picks[row] = picks[row] == kNoRow ? first[row] : picks[row];
  }
  return picks;
}

}  // namespace condjoin
