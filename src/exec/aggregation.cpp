#include "exec/aggregation.hpp"

#include "aggregate/addends.hpp"
#include "base/error.hpp"
#include "base/trace.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

using Function = Aggregate::Function;
using Method = BoundAggregate::Method;

bool is_summable(Function function, Kind kind) {
  return kind <= Kind::decimal || (kind == Kind::duration && function != Function::prod) ||
         (kind == Kind::timestamp && function == Function::mean);
}

Column numbers_of(const BoundAggregate& bound, const Totals& totals, size_t rows) {
  const uint32_t* counts = bound.needs_counts() ? totals.counts.data() : nullptr;
  switch (bound.method) {
    case Method::float_sum:
      return compute_column<double>("g", rows, counts, [&](size_t row) {
        return FloatSum::result(totals.floats[row]) / (counts ? counts[row] : 1);
      });
    case Method::float_product:
      return compute_column<double>("g", rows, nullptr,
                                    [&](size_t row) { return FloatProduct::result(totals.floats[row]); });
    case Method::exact_sum:
      return counts ? exact_means(totals.limbs, counts, bound.column->type().values())
                    : exact_sums(bound.aggregate->name, totals.limbs, bound.column->type().values());
    case Method::exact_product:
      return exact_products(bound.aggregate->name, totals.products, bound.column->type().values());
    default:
      return compute_column<int64_t>("l", rows, nullptr, [&](size_t row) { return totals.counts[row]; });
  }
}

}  // namespace

BoundAggregate::BoundAggregate(const Aggregate& aggregate, const Table& right) : aggregate(&aggregate) {
  if (!aggregate.column) return;
  column = &right.column(*aggregate.column, table_name(Side::right));
  const Type& type = column->type().values();
  // Unions and run ends keep their nulls in their children, so their missing values cannot be skipped.
  if (type.format == "+r" || type.format.starts_with("+u")) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of column '{}', which is a union or run-end encoded. Decode it "
         "first.",
         aggregate.name, column->name);
  }
  if (aggregate.function == Function::count) return;
  if (aggregate.picks_value()) {
    method = Method::pick;
  } else if (!is_summable(aggregate.function, type.kind)) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of column '{}' ({}). Cast it to a number, or use count, min, max, "
         "first or last.",
         aggregate.name, column->name, column->type().describe());
  } else if (aggregate.function == Function::prod) {
    method = type.kind == Kind::floating || type.kind == Kind::decimal ? Method::float_product
                                                                       : Method::exact_product;
  } else {
    method = type.kind == Kind::floating ? Method::float_sum : Method::exact_sum;
  }
}

Keep::Rule BoundAggregate::rule() const {
  constexpr Keep::Rule kRules[] = {Keep::Rule::smallest, Keep::Rule::largest, Keep::Rule::first,
                                   Keep::Rule::last};
  return kRules[static_cast<int>(aggregate->function) - static_cast<int>(Function::min)];
}

// The right values of a fold, which a reused right side prepares once.
template <class Make>
const auto& Aggregation::input(std::string_view kind, const Column& column, const Make& make) {
  using Made = decltype(make(column));
  const Phase phase("keys");
  const auto made = search_.prepared().cached<const Made>(
      fmt::format("{} {}", kind, column.name), [&] { return std::make_shared<Made>(make(column)); });
  inputs_.push_back(made);
  return *made;
}

// Aggregates that fold the same values share the fold.
template <class Monoid>
std::span<const typename Monoid::State> Aggregation::fold(const typename Monoid::Value* values) {
  const auto known = std::ranges::find(folds_, static_cast<const void*>(values), &FoldEntry::values);
  if (known != folds_.end()) return static_cast<Folded<Monoid>*>(known->folded.get())->totals;
  const auto made = std::make_shared<Folded<Monoid>>(values, search_.left_rows());
  folds_.push_back({values, made, &made->fold});
  return made->totals;
}

std::span<const uint32_t> Aggregation::matches() { return fold<Tally>(nullptr); }

Totals Aggregation::add(const BoundAggregate& bound) {
  if (!bound.column) return {.counts = matches()};
  const Column& column = *bound.column;
  Totals totals;
  if (bound.needs_counts())
    totals.counts = may_have_missing(column)
                        ? fold<Tally>(input("present", column, ones_where_present).data())
                        : matches();
  switch (bound.method) {
    case Method::count:
      break;
    case Method::pick:
      totals.ranking = search_.ranking(bound.rule(), column.name);
      totals.ranks = fold<LowestRank>(totals.ranking->ranks.data());
      break;
    case Method::float_sum:
      totals.floats = fold<FloatSum>(
          input("addends", column, [](const Column& own) { return floats_or(own, 0); }).data());
      break;
    case Method::float_product:
      totals.floats = fold<FloatProduct>(
          input("factors", column, [](const Column& own) { return floats_or(own, 1); }).data());
      break;
    case Method::exact_sum:
      for (const Buffer<int64_t>& limb : input("limbs", column, split_into_limbs))
        totals.limbs.push_back(fold<ExactSum>(limb.data()));
      break;
    case Method::exact_product:
      totals.products = fold<ExactProduct>(input("exact factors", column, exact_factors).data());
  }
  return totals;
}

std::vector<Totals> Aggregation::run(std::span<const BoundAggregate> aggregates) {
  std::vector<Totals> totals(aggregates.size());
  for (size_t i = 0; i < totals.size(); ++i) totals[i] = add(aggregates[i]);
  std::vector<Fold*> all(folds_.size());
  std::ranges::transform(folds_, all.begin(), [](const FoldEntry& entry) { return entry.fold->get(); });
  search_.fold(all,
               std::ranges::count_if(folds_, [](const FoldEntry& entry) { return entry.values != nullptr; }));
  for (const FoldEntry& entry : folds_) entry.fold->reset();
  inputs_.clear();
  return totals;
}

Table aggregate_table(const Table& left_payload, const std::optional<Buffer<Row>>& kept,
                      const Table& right_payload, std::span<const BoundAggregate> aggregates,
                      std::span<const Totals> totals) {
  const Phase phase("gather");
  Table result = kept ? take_subset(left_payload, *kept) : materialize(left_payload);
  for (size_t i = 0; i < aggregates.size(); ++i) {
    Column column;
    if (aggregates[i].method == Method::pick) {
      const Column& source = right_payload.column(aggregates[i].column->name, table_name(Side::right));
      const Buffer<Row> rows = kept ? permute(totals[i].picks().data(), *kept) : totals[i].picks();
      column = take(source, rows, !kept || std::ranges::find(rows, kNoRow) != rows.end());
    } else {
      column = numbers_of(aggregates[i], totals[i], left_payload.rows);
      if (column.size() > result.rows && kept) column = take(column, *kept);
    }
    column.name = aggregates[i].aggregate->name;
    result.columns.push_back(std::move(column));
  }
  return result;
}

}  // namespace condjoin
