#include "aggregate/aggregation.hpp"

#include "aggregate/functions.hpp"
#include "base/trace.hpp"

namespace condjoin {
namespace {

const Column* argument_of(const Aggregate& aggregate, const Table& right) {
  return aggregate.column ? &right.column(*aggregate.column, table_name(Side::right)) : nullptr;
}

void check_type(const Aggregate& aggregate, const Column& column) {
  const Type& type = column.type().values();
  // Unions and run ends keep their nulls in their children, so their missing values cannot be skipped.
  if (type.format == "+r" || type.format.starts_with("+u")) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of column '{}', which is a union or run-end encoded. Decode it "
         "first.",
         aggregate.name, column.name);
  }
  if (!aggregate.function->accepts(type)) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of column '{}' ({}). Cast it to a number, or use count, min, max, "
         "first or last.",
         aggregate.name, column.name, column.type().describe());
  }
}

}  // namespace

Aggregation::Aggregation(std::span<const Aggregate> aggregates, const Table& left_keys, Table right_keys,
                         Table right_payload, AggregateCache& cache, Rows rows)
    : aggregates_(aggregates),
      left_rows_(left_keys.rows),
      right_keys_(std::move(right_keys)),
      right_payload_(std::move(right_payload)),
      cache_(cache),
      rows_(rows),
      fold_(left_rows_, cache.reused()) {
  for (const Aggregate& aggregate : aggregates) {
    if (const Column* column = argument_of(aggregate, right_keys_)) check_type(aggregate, *column);
  }
}

size_t Aggregation::value_folds() const {
  return std::ranges::count_if(aggregates_, [](const Aggregate& aggregate) {
    return aggregate.function->use != ArgumentUse::counted;
  });
}

void Aggregation::start(bool is_part) {
  started_ = &fold_;
  std::vector<std::shared_ptr<const Prepared>> held;
  for (const Aggregate& aggregate : aggregates_) {
    Call call{aggregate.name,
              argument_of(aggregate, right_keys_),
              right_payload_,
              left_rows_,
              fold_,
              cache_,
              is_part,
              picks_,
              held};
    Result& result = *results_.emplace_back(aggregate.function->start(call));
    fold_.add_writer([&result](const MatchBlock& block) { result.write(block); });
  }
  if (rows_ == Rows::all) return;
  is_matched_ = Buffer<uint8_t>(left_rows_);
  fold_.add_writer([this, &matches = fold_.matches()](const MatchBlock& block) {
    std::transform(matches.of(block), matches.of(block) + block.rows(), &is_matched_[block.begin],
                   [](uint32_t count) { return count > 0; });
  });
}

std::span<Fold* const> Aggregation::folds() {
  if (!started_) start(false);
  return {&started_, 1};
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
  picks_.clear();
  std::optional<Buffer<Row>> kept;
  if (rows_ == Rows::matched)
    kept = rows_where(left_rows_, [&](size_t row) { return is_matched_[row] != 0; });
  Table table = kept ? take_subset(left_payload, *kept) : materialize(left_payload);
  for (size_t i = 0; i < results_.size(); ++i) {
    table.columns.push_back(results_[i]->finish(kept ? &*kept : nullptr));
    table.columns.back().name = aggregates_[i].name;
    results_[i].reset();
  }
  return table;
}

}  // namespace condjoin
