#include "aggregate/aggregation.hpp"

#include <numeric>

#include "aggregate/pair_visit.hpp"
#include "aggregate/right_values.hpp"
#include "base/trace.hpp"
#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "kernels/in_place.hpp"
#include "kernels/named_columns.hpp"
#include "kernels/sort_rows.hpp"

namespace condjoin {
namespace {

// The function of a whole right column, or count(*).
bool is_plain(const AggregateCall& call) {
  return (call.values.empty() || call.plain_column()) && !call.right_filter && call.order.empty();
}

// `results` has a column for each call, and `left` the rows that they are for.
Column compute_around(const Aggregate& aggregate, std::vector<Column> results, Table left) {
  const Aggregate::Parts& parts = *aggregate.parts();
  for (size_t i = 0; i < results.size(); ++i) {
    std::erase_if(left.columns, [&](const Column& column) { return column.name == parts.call_names[i]; });
    left.columns.push_back(std::move(results[i]));
    left.columns.back().name = parts.call_names[i];
  }
  return evaluate(*parts.around, Side::left, left);
}

}  // namespace

Aggregation::Aggregation(std::span<const Aggregate> aggregates, Table left_keys, Table right_keys,
                         Table right_payload, AggregateCache& cache, Rows rows)
    : aggregates_(aggregates),
      left_keys_(std::move(left_keys)),
      right_keys_(std::move(right_keys)),
      right_payload_(std::move(right_payload)),
      cache_(cache),
      rows_(rows),
      fold_(left_keys_.rows, summaries_with(cache)) {
  for (const Aggregate& aggregate : aggregates) check(aggregate);
}

// Anything more than a function of a column is checked by computing it for no rows.
void Aggregation::check(const Aggregate& aggregate) const {
  const Aggregate::Parts& parts = *aggregate.parts();
  std::vector<Column> results;
  for (const AggregateCall& call : parts.calls) {
    if (const ColumnRef* column = call.plain_column())
      check_values(aggregate.name, call, right_keys_.column(column->name, table_name(Side::right)));
    for (const std::optional<Expr>& filter : {call.right_filter, call.match_filter}) {
      if (filter) Binder(left_keys_, right_keys_).bind_condition(*filter);
    }
    if (parts.around || !is_plain(call) || !call.constants.empty())
      results.push_back(empty_result(aggregate.name, call, left_keys_, right_keys_));
  }
  if (parts.around) compute_around(aggregate, std::move(results), left_keys_.slice(0, 0));
}

size_t Aggregation::value_folds() const {
  size_t folds = 0;
  for (const Aggregate& aggregate : aggregates_) {
    for (const AggregateCall& call : aggregate.parts()->calls)
      folds += call.function->name != "count" || call.right_filter;
  }
  return folds;
}

bool Aggregation::can_sweep() const {
  return std::ranges::all_of(aggregates_, [](const Aggregate& aggregate) {
    return std::ranges::all_of(aggregate.parts()->calls, [](const AggregateCall& call) {
      return call.method == Method::folded && !call.match_filter;
    });
  });
}

std::vector<std::string> Aggregation::describe(const RunShape& runs) const {
  std::vector<std::string> lines;
  for (const Aggregate& aggregate : aggregates_) {
    for (const AggregateCall& call : aggregate.parts()->calls) {
      const auto say = [&](std::string_view what) {
        lines.push_back(fmt::format("aggregate {}: {} {}", aggregate.name, call.written.text(), what));
      };
      if (call.method == Method::by_pairs) {
        say("visits each match, so cost follows the pairs");
      } else if (call.match_filter && !filter_keeps_runs(*call.match_filter, left_keys_, right_keys_, runs)) {
        say("tests its filter on each match, so cost follows the pairs");
      } else if (call.method == Method::ranked && !runs.is_one_a_row) {
        say("has matches that are not one window, so cost follows the pairs");
      } else if (call.match_filter) {
        say("narrows the window of the same search");
      }
    }
  }
  return lines;
}

// A parameter's value is not part of an expression's text, by which the cache knows it.
AggregateCache& Aggregation::cache_for(const Aggregate& aggregate) {
  return aggregate.parts()->has_parameters ? cache_.for_expressions_of(aggregate.parts())
                                           : cache_.for_expressions();
}

Aggregation::Filtered::Filtered(const Expr& filter, Aggregation& whole, AggregateCache& cache)
    : filter(filter),
      fold(whole.left_keys_.rows, summaries_with(cache)),
      matches(filter, whole.left_keys_, whole.right_keys_, cache, fold) {}

BlockFold& Aggregation::fold_for(const Aggregate& aggregate, const AggregateCall& call) {
  if (!call.match_filter) return fold_;
  for (Filtered& known : filtered_) {
    if (known.filter.text() == call.match_filter->text()) return known.fold;
  }
  Filtered& added = filtered_.emplace_back(*call.match_filter, *this, cache_for(aggregate));
  folds_.push_back(&added.matches);
  return added.fold;
}

std::unique_ptr<Result> Aggregation::start_on_right(const Aggregate& aggregate, const AggregateCall& written,
                                                    BlockFold& fold, bool is_part) {
  AggregateCache& cache = is_plain(written) ? cache_ : cache_for(aggregate);
  RightValues values =
      is_plain(written) ? plain_values(written, right_keys_) : computed_values(written, right_keys_, cache);
  const std::vector<Column> constants = constants_of(written);
  Call call{{aggregate.name}, left_keys_.rows, fold, cache, is_part};
  call.further = constants;
  call.order = values.order;
  if (values.argument) {
    call.argument = call.carried = &*values.argument;
    call.carried_is_argument = !is_part;
  }
  // A part picks rows and gathers nothing.
  if (const auto names = aggregate.carried_columns(); !names.empty() && !right_payload_.columns.empty()) {
    call.carried = &right_payload_.column(names[0], table_name(Side::right));
    call.carried_is_argument &=
        has_same_memory(*call.carried, right_keys_.column(names[0], table_name(Side::right)));
  }
  std::unique_ptr<Result> result = written.function->start(call);
  if (call.pick) picks_.push_back(std::move(*call.pick));
  held_.insert(held_.end(), call.held.begin(), call.held.end());
  held_.insert(held_.end(), values.held.begin(), values.held.end());
  return result;
}

void Aggregation::start(bool is_part) {
  folds_.push_back(&fold_);
  for (const Aggregate& aggregate : aggregates_) {
    for (const AggregateCall& call : aggregate.parts()->calls) {
      BlockFold& fold = fold_for(aggregate, call);
      results_.push_back(call.method == Method::by_pairs ? visit_pairs(aggregate.name, call, left_keys_,
                                                                       right_keys_, cache_for(aggregate))
                                                         : start_on_right(aggregate, call, fold, is_part));
      fold.add_result(*results_.back());
    }
  }
  held_.clear();
  if (rows_ == Rows::all) return;
  is_matched_ = Buffer<uint8_t>(left_keys_.rows);
  fold_.add_writer([this, &matches = fold_.matches()](const MatchBlock& block) {
    std::transform(matches.of(block), matches.of(block) + block.rows(), &is_matched_[block.begin],
                   [](uint32_t count) { return count > 0; });
  });
}

std::span<Fold* const> Aggregation::folds() {
  if (folds_.empty()) start(false);
  return folds_;
}

Aggregation::States Aggregation::keep_states() {
  States states{.matches = &fold_.matches()};
  start(true);
  fold_.keep_all();
  states.picks = picks_;
  for (const std::unique_ptr<AnyTotals>& totals : fold_.all_totals()) {
    if (std::ranges::count(picks_, totals.get(), &Pick::totals) == 0) states.totals.push_back(totals.get());
  }
  return states;
}

Table Aggregation::finish(const Table& left_payload) {
  const Phase phase("gather");
  fold_.finish();
  filtered_.clear();
  picks_.clear();
  std::optional<Buffer<Row>> kept;
  if (rows_ == Rows::matched)
    kept = rows_where(left_keys_.rows, [&](size_t row) { return is_matched_[row] != 0; });
  const auto kept_of = [&](const Table& left) { return kept ? take_subset(left, *kept) : materialize(left); };
  Table table = kept_of(left_payload);
  auto next_result = results_.begin();
  for (const Aggregate& aggregate : aggregates_) {
    const Aggregate::Parts& parts = *aggregate.parts();
    std::vector<Column> results(parts.calls.size());
    for (Column& column : results)
      column = std::exchange(*next_result++, nullptr)->finish(kept ? &*kept : nullptr);
    table.columns.push_back(
        parts.around ? compute_around(aggregate, std::move(results),
                                      kept_of(only_named(left_keys_, parts.expression.columns(Side::left))))
                     : results[0]);
    table.columns.back().name = aggregate.name;
  }
  return table;
}

Table Aggregation::finish(const Table& left_payload, Buffer<Row> places) {
  Table moved = finish({.rows = left_keys_.rows});
  const Phase phase("gather");
  Table table = materialize(left_payload);
  if (moved.rows < places.size()) {
    const Buffer<Row> kept =
        rows_where(places.size(), [&](size_t row) { return is_matched_[places[row]] != 0; });
    Buffer<Row> matched_before(places.size());
    std::exclusive_scan(is_matched_.begin(), is_matched_.end(), matched_before.begin(), Row{0});
    places = permute(matched_before.data(), permute(places.data(), kept));
    table = take(left_payload, kept);
  }
  // One at a time, so that only one is held twice.
  for (Column& column : moved.columns) table.columns.push_back(take(std::exchange(column, {}), places));
  return table;
}

}  // namespace condjoin
