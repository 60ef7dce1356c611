// Turns each aggregate into folds, runs them all in one search, and turns their totals into columns.
#include "base/error.hpp"
#include "base/trace.hpp"
#include "column/gather.hpp"
#include "join/join.hpp"
#include "join/output.hpp"
#include "join/search.hpp"
#include "sink/addends.hpp"

namespace condjoin {
namespace {

using Function = Aggregate::Function;
// Makes a column for all left rows or, if it likes, only for those that an inner join keeps.
using Finish = std::function<Column(std::span<const Row> kept)>;

class Aggregation {
 public:
  Aggregation(Search& search, const Table& right_payload, bool pads)
      : search_(search), right_payload_(right_payload), pads_(pads) {}

  // The result makes the column, once `run` is done.
  Finish add(const Aggregate& aggregate) {
    if (!aggregate.column) return counts(matches());
    const Column& column = search_.right().column(*aggregate.column, table_name(Side::right));
    require_null_flags(aggregate, column);
    if (aggregate.picks_value()) return picked(aggregate.function, column);
    if (aggregate.function == Function::count) return counts(present(column));
    require_summable(aggregate, column);
    const bool is_float = column.type().values().kind == Kind::floating;
    if (aggregate.function == Function::prod)
      return is_float || column.type().values().kind == Kind::decimal ? float_product(column)
                                                                      : exact_product(aggregate.name, column);
    const Folded<Tally>* divisors = aggregate.function == Function::mean ? &present(column) : nullptr;
    return is_float ? float_sum(column, divisors) : exact_sum(aggregate.name, column, divisors);
  }

  const Folded<Tally>& matches() {
    if (!matches_) matches_ = std::make_unique<Folded<Tally>>(nullptr, search_.left_rows());
    return *matches_;
  }

  void run() {
    std::vector<Fold*> all;
    for (const FoldEntry& entry : folds_) all.push_back(entry.fold->get());
    if (matches_) all.push_back(matches_->fold.get());
    search_.fold(all, folds_.size());
    for (const FoldEntry& entry : folds_) entry.fold->reset();
    inputs_.clear();
  }

 private:
  // Unions and run ends keep their nulls in their children, so their missing values cannot be skipped.
  static void require_null_flags(const Aggregate& aggregate, const Column& column) {
    if (const std::string& format = column.type().values().format;
        format == "+r" || format.starts_with("+u")) {
      fail(ErrorKind::type, "type-unsupported",
           "Aggregate '{}' cannot be taken of column '{}', which is a union or run-end encoded. Decode it "
           "first.",
           aggregate.name, column.name);
    }
  }

  static void require_summable(const Aggregate& aggregate, const Column& column) {
    const Kind kind = column.type().values().kind;
    const bool fits = kind <= Kind::decimal ||
                      (kind == Kind::duration && aggregate.function != Function::prod) ||
                      (kind == Kind::timestamp && aggregate.function == Function::mean);
    if (!fits) {
      fail(ErrorKind::type, "type-unsupported",
           "Aggregate '{}' cannot be taken of column '{}' ({}). Cast it to a number, or use count, min, max, "
           "first or last.",
           aggregate.name, column.name, column.type().describe());
    }
  }

  // The right values of a fold, which a reused right side prepares once.
  template <class T, class Make>
  const T& input(std::string_view kind, const Column& column, const Make& make) {
    const Phase phase("keys");
    const auto made = search_.prepared().cached<const T>(fmt::format("{} {}", kind, column.name),
                                                         [&] { return std::make_shared<T>(make()); });
    inputs_.push_back(made);
    return *made;
  }

  // Aggregates that fold the same values share the fold.
  template <class Monoid>
  Folded<Monoid>& fold(const typename Monoid::Value* values) {
    const auto known = std::ranges::find(folds_, static_cast<const void*>(values), &FoldEntry::values);
    if (known != folds_.end()) return *static_cast<Folded<Monoid>*>(known->folded.get());
    const auto made = std::make_shared<Folded<Monoid>>(values, search_.left_rows());
    folds_.push_back({values, made, &made->fold});
    return *made;
  }

  const Folded<Tally>& present(const Column& column) {
    if (!may_have_missing(column)) return matches();
    const auto& ones = input<Buffer<uint32_t>>("present", column, [&] { return ones_where_present(column); });
    return ones.empty() ? matches() : fold<Tally>(ones.data());
  }

  static Finish counts(const Folded<Tally>& tally) {
    return [&tally](auto) {
      return compute_column<int64_t>("l", tally.totals.size(), nullptr,
                                     [&](size_t row) { return tally.totals[row]; });
    };
  }

  Finish picked(Function function, const Column& column) {
    constexpr Keep::Rule kRules[] = {Keep::Rule::smallest, Keep::Rule::largest, Keep::Rule::first,
                                     Keep::Rule::last};
    const auto ranking =
        search_.ranking(kRules[static_cast<int>(function) - static_cast<int>(Function::min)], column.name);
    const Folded<LowestRank>& lowest = fold<LowestRank>(ranking->ranks.data());
    const Column& source = right_payload_.column(column.name, table_name(Side::right));
    return [this, ranking, &lowest, &source](std::span<const Row> kept) {
      const Buffer<Row> rows = ranking->rows_of(Buffer<uint32_t>(std::span(lowest.totals)), ranking->present);
      return pads_ ? take(source, rows, true)
                   : take(source, permute(rows.data(), kept), ranking->present < source.size());
    };
  }

  Finish float_sum(const Column& column, const Folded<Tally>* divisors) {
    const auto& sums =
        fold<FloatSum>(input<Buffer<double>>("addends", column, [&] { return floats_or(column, 0); }).data())
            .totals;
    return [&sums, divisors](auto) {
      const uint32_t* counts = divisors ? divisors->totals.data() : nullptr;
      return compute_column<double>("g", sums.size(), counts, [&](size_t row) {
        return FloatSum::result(sums[row]) / (counts ? counts[row] : 1);
      });
    };
  }

  Finish float_product(const Column& column) {
    const auto& products =
        fold<FloatProduct>(
            input<Buffer<double>>("factors", column, [&] { return floats_or(column, 1); }).data())
            .totals;
    return [&products](auto) {
      return compute_column<double>("g", products.size(), nullptr,
                                    [&](size_t row) { return FloatProduct::result(products[row]); });
    };
  }

  Finish exact_sum(const std::string& name, const Column& column, const Folded<Tally>* divisors) {
    std::vector<std::span<const ExactSum::State>> limbs;
    for (const Buffer<int64_t>& limb :
         input<std::vector<Buffer<int64_t>>>("limbs", column, [&] { return split_into_limbs(column); })) {
      limbs.emplace_back(fold<ExactSum>(limb.data()).totals);
    }
    return [name, limbs, divisors, &column](auto) {
      return divisors ? exact_means(limbs, divisors->totals.data(), column.type().values())
                      : exact_sums(name, limbs, column.type().values());
    };
  }

  Finish exact_product(const std::string& name, const Column& column) {
    const auto& products =
        fold<ExactProduct>(
            input<Buffer<Int128>>("exact factors", column, [&] { return exact_factors(column); }).data())
            .totals;
    return
        [name, &products, &column](auto) { return exact_products(name, products, column.type().values()); };
  }

  struct FoldEntry {
    const void* values;
    std::shared_ptr<void> folded;
    std::unique_ptr<Fold>* fold;  // inside `folded`
  };

  Search& search_;
  const Table& right_payload_;
  bool pads_;
  std::unique_ptr<Folded<Tally>> matches_;
  std::vector<FoldEntry> folds_;
  std::vector<std::shared_ptr<const void>> inputs_;
};

}  // namespace

Table join_aggregate(PreparedRight& prepared, const Input& left, const Input& right,
                     std::span<const Aggregate> aggregates, How how) {
  if (how != How::left && how != How::inner)
    fail(ErrorKind::value, "option-invalid", "Aggregates are for left rows, so how must be left or inner.");
  std::vector<std::string> names = left.payload.names();
  for (const Aggregate& aggregate : aggregates) {
    if (std::ranges::count(names, aggregate.name))
      fail_clash(aggregate.name, "Give the aggregate another name, or leave the column out with `columns`.");
    names.push_back(aggregate.name);
  }
  Search search(prepared, left.keys, right.keys);
  Aggregation aggregation(search, right.payload, how == How::left);
  std::vector<Finish> finishes;
  for (const Aggregate& aggregate : aggregates) finishes.push_back(aggregation.add(aggregate));
  const Folded<Tally>* matches = how == How::inner ? &aggregation.matches() : nullptr;
  aggregation.run();

  const Phase phase("gather");
  const Buffer<Row> kept =
      rows_where(matches ? left.rows() : 0, [&](size_t row) { return matches->totals[row] > 0; });
  Table result = matches ? take_subset(left.payload, kept) : materialize(left.payload);
  for (size_t i = 0; i < aggregates.size(); ++i) {
    const Column column = finishes[i](kept);
    result.columns.push_back(column.size() == result.rows ? column : take(column, kept));
    result.columns.back().name = aggregates[i].name;
  }
  return result;
}

}  // namespace condjoin
