// From aggregates to folds, and from their totals to columns. A cluster merges totals between the two steps.
#pragma once

#include "exec/options.hpp"
#include "exec/search.hpp"

namespace condjoin {

// An aggregate with its column, and how it is computed.
struct BoundAggregate {
  enum class Method { count, pick, float_sum, exact_sum, float_product, exact_product };

  // Throws the errors about columns and types.
  BoundAggregate(const Aggregate& aggregate, const Table& right);

  bool needs_counts() const {
    return method == Method::count || aggregate->function == Aggregate::Function::mean;
  }
  // Of `pick`.
  Keep::Rule rule() const;

  const Aggregate* aggregate;
  const Column* column = nullptr;
  Method method = Method::count;
};

// One aggregate for each left row, before anything is rounded or checked for overflow. Its method says which
// are set.
struct Totals {
  std::span<const uint32_t> counts;
  std::span<const Two<double>> floats;
  std::vector<std::span<const ExactSum::State>> limbs;
  std::span<const Int128> products;
  std::span<const uint32_t> ranks;
  std::shared_ptr<const Ranking> ranking;

  // The picked right rows, or kNoRow.
  Buffer<Row> picks() const { return ranking->rows_of(Buffer<uint32_t>(ranks), ranking->present); }
};

// Runs the folds of several aggregates in one search. Totals are valid after `run`, while this object lives.
class Aggregation {
 public:
  explicit Aggregation(Search& search) : search_(search) {}

  // Ask before `run`.
  std::span<const uint32_t> matches();
  std::vector<Totals> run(std::span<const BoundAggregate> aggregates);

 private:
  Totals add(const BoundAggregate& bound);
  template <class Make>
  const auto& input(std::string_view kind, const Column& column, const Make& make);
  template <class Monoid>
  std::span<const typename Monoid::State> fold(const typename Monoid::Value* values);

  struct FoldEntry {
    const void* values;
    std::shared_ptr<void> folded;
    std::unique_ptr<Fold>* fold;  // inside `folded`
  };

  Search& search_;
  std::vector<FoldEntry> folds_;
  std::vector<std::shared_ptr<const void>> inputs_;
};

// The left rows, or only those `kept`, with a column for each aggregate. Picked values come from
// `right_payload`.
Table aggregate_table(const Table& left_payload, const std::optional<Buffer<Row>>& kept,
                      const Table& right_payload, std::span<const BoundAggregate> aggregates,
                      std::span<const Totals> totals);

}  // namespace condjoin
