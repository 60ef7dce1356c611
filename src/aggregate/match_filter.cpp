#include "aggregate/match_filter.hpp"

#include <stdexcept>

#include "aggregate/run_narrowing.hpp"
#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "index/pair_test.hpp"

namespace condjoin {
namespace {

struct FilterParts {
  std::vector<Expr> of_left, rest;
  std::vector<Comparison> ranges;
};

FilterParts take_apart(const Expr& filter, const Table& left, const Table& right) {
  FilterParts parts;
  for (const Expr& part : filter.conjuncts()) {
    if (!part.reads(Side::right)) {
      parts.of_left.push_back(part);
      continue;
    }
    const SplitConditions split = split_conditions({.on = {part}}, left, right);
    const auto is_range = [](const Comparison& comparison) {
      return !comparison.only_side && is_ordering(comparison.op);
    };
    if (split.residual.empty() && !split.comparisons.empty() &&
        std::ranges::all_of(split.comparisons, is_range)) {
      parts.ranges.insert(parts.ranges.end(), split.comparisons.begin(), split.comparisons.end());
    } else {
      parts.rest.push_back(part);
    }
  }
  return parts;
}

}  // namespace

bool filter_keeps_runs(const Expr& filter, const Table& left, const Table& right, const RunShape& runs) {
  const FilterParts parts = take_apart(filter, left, right);
  const auto is_sorted = [&](const Comparison& range) {
    return runs.is_one_a_row && std::ranges::count(runs.sorted_by, signature_of(*range.subject)) > 0;
  };
  return parts.rest.empty() && std::ranges::all_of(parts.ranges, is_sorted);
}

struct alignas(64) MatchFilter::Worker {
  Boxes boxes;
  BlockMaker narrowed, tested;
  std::vector<Piece> pieces, passed;
};

MatchFilter::MatchFilter(Expr filter, Table left, Table right, AggregateCache& cache, Fold& next)
    : filter_(std::move(filter)),
      left_(std::move(left)),
      right_(std::move(right)),
      cache_(cache),
      next_(next) {}

MatchFilter::~MatchFilter() = default;

void MatchFilter::use_sweep() {
  throw std::logic_error("A sweep was planned for an aggregate with a filter.");
}

void MatchFilter::use_index(std::shared_ptr<const RowOrder> order) {
  order_ = order;
  workers_.resize(thread_count());
  const FilterParts parts = take_apart(filter_, left_, right_);
  if (!parts.of_left.empty()) left_passes_ = rows_passing(Expr::all_of(parts.of_left), Side::left, left_);
  if (!parts.ranges.empty())
    narrowing_ = std::make_unique<RunNarrowing>(parts.ranges, left_.rows, right_.rows, order, cache_);
  if (!parts.rest.empty()) rest_ = Expr::all_of(parts.rest);
  next_.use_index(std::move(order));
}

void MatchFilter::add(const MatchBlock& block) {
  Worker& worker = workers_[block.worker];
  const auto passes_left = [&](size_t row) { return !left_passes_ || bit_at(left_passes_->data(), row); };
  MatchBlock kept = block;
  bool is_in_range = !narrowing_;
  if (block.begins) {
    uint32_t begins[kBlockRows], ends[kBlockRows];
    std::copy_n(block.begins, block.rows(), begins);
    std::copy_n(block.ends, block.rows(), ends);
    for (size_t i = 0; left_passes_ && i < block.rows(); ++i)
      ends[i] = passes_left(block.begin + i) ? ends[i] : begins[i];
    if (narrowing_) is_in_range = narrowing_->narrow(block.begin, block.rows(), begins, ends, worker.boxes);
    kept = worker.narrowed.of_runs(begins, ends, block.begin, block.end, block.worker);
  } else if (left_passes_) {
    worker.pieces.clear();
    std::ranges::copy_if(block.pieces, std::back_inserter(worker.pieces), passes_left, &Piece::row);
    kept.pieces = worker.pieces;
  }
  if (is_in_range && !rest_) return next_.add(kept);
  const auto test = (is_in_range ? rest_test_ : whole_test_).get([&] {
    const Values condition = Binder(left_, right_).bind_condition(is_in_range ? *rest_ : filter_);
    return std::make_shared<PairValues>(condition, &cache_.stored_parts);
  });
  test_each(kept, test->values());
}

// Whole rows are passed on as their pieces pile up, so the memory does not follow the pairs.
void MatchFilter::test_each(const MatchBlock& block, const Values& test) {
  Worker& worker = workers_[block.worker];
  worker.passed.clear();
  PairTest pairs(test, *order_);
  const auto keep = [&passed = worker.passed](Row row, uint32_t position) {
    if (passed.empty() || !passed.back().takes(row, position))
      passed.push_back(Piece::word(row, position, 1));
  };
  size_t done = block.begin;
  const auto pass_on_until = [&](size_t end) {
    pairs.flush(keep);
    if (done < end) next_.add(worker.tested.of_pieces(worker.passed, done, end, block.worker));
    worker.passed.clear();
    done = end;
  };
  block.for_each_matched_row([&](size_t i, std::span<const Piece> pieces) {
    for (const Piece& piece : pieces)
      piece.for_each_position([&](uint32_t position) { pairs.add(piece.row(), position, keep); });
    if (worker.passed.size() >= Pieces::kPassedAt) pass_on_until(block.begin + i + 1);
  });
  pass_on_until(block.end);
}

}  // namespace condjoin
