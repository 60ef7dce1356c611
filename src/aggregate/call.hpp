// One aggregate function applied to columns with a value for each right row: what the function may ask for.
#pragma once

#include "aggregate/fold_inputs.hpp"
#include "aggregate/pick.hpp"
#include "aggregate/result.hpp"

namespace condjoin {

// What an error says about where it arose.
struct CallSite {
  std::string aggregate;
  size_t first_left_row = 0;
};

struct Call {
  CallSite site;
  size_t left_rows;
  BlockFold& fold;
  // It knows the columns below by their names.
  AggregateCache& cache;
  // In a cluster, every process must ask for the same totals, whatever values it has.
  bool is_part = false;

  // Null for count(*). A value that a filter drops is missing.
  const Column* argument = nullptr;
  // Any other values, and then the constants, which have one row.
  std::span<const Column> further;
  std::span<const SortColumn> order;
  // The column that picked values are taken from. It may hold a value as it was spelled, or stand for an
  // object, so folded values can take its place only if it is the argument.
  const Column* carried = nullptr;
  bool carried_is_argument = false;

  // Set by `picked`. A cluster needs it, because its state means something only with the right table in hand.
  std::optional<Pick> pick;
  // Kept while other calls start, so that they find these in the cache and do not read the column again.
  std::vector<std::shared_ptr<const Prepared>> held;

  const Type& type() const { return argument->type().values(); }
  const Presence& presence();
  bool has_missing() { return presence().values != nullptr; }

  // The number of matches that have a value.
  const Totals<Tally>& counts();
  template <class Monoid>
  const Totals<Monoid>& floats() {
    return fold.totals<Monoid>(cache.get<Floats<Monoid>>(*argument, has_missing()));
  }
  template <class Monoid>
  const Totals<Monoid>& integers() {
    return fold.totals<Monoid>(cache.get<Integers<Monoid>>(*argument));
  }
  const Totals<ExactProduct>& exact_products() {
    return fold.totals<ExactProduct>(cache.get<ExactFactors>(*argument));
  }
  // Null unless every sum is sure to fit an int64.
  const Totals<SmallSum>* small_sums();
  // One for each limb (see Limbs).
  std::vector<const Totals<ExactSum>*> exact_sums();

  // The value in the match that `rule` picks. `first` and `last` follow `order`, if there is one.
  std::unique_ptr<Result> picked(Keep::Rule rule);

  template <class T>
  std::unique_ptr<Result> never_null(std::string format, typename ComputedResult<T>::Compute compute) const {
    return std::make_unique<ComputedResult<T>>(make_type(std::move(format)), left_rows, false,
                                               std::move(compute));
  }
  template <class T>
  std::unique_ptr<Result> nullable(std::string format, typename ComputedResult<T>::Compute compute) const {
    return std::make_unique<ComputedResult<T>>(make_type(std::move(format)), left_rows, true,
                                               std::move(compute));
  }
};

}  // namespace condjoin
