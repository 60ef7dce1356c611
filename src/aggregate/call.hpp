// One aggregate function applied to one right column: what the function may ask for to get its totals.
#pragma once

#include "aggregate/fold_inputs.hpp"
#include "aggregate/pick.hpp"
#include "aggregate/result.hpp"

namespace condjoin {

struct Call {
  std::string name;        // of the aggregate, for messages
  const Column* argument;  // null for count(*)
  const Table& right_payload;
  size_t left_rows;
  BlockFold& fold;
  AggregateCache& cache;
  // In a cluster, every process must ask for the same totals, whatever values it has.
  bool is_part;
  // Gets each pick, whose state means something only with the right table in hand.
  std::vector<Pick>& picks;

  const Type& type() const { return argument->type().values(); }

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

  // The argument's value in the match that `rule` picks.
  std::unique_ptr<Result> picked(Keep::Rule rule);
  // The payload's column if it is the argument itself, so that a result can be made of folded values.
  // Otherwise null: the payload may hold a value as it was spelled, or stand for an object.
  const Column* argument_in_payload() const;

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

  const Presence& presence();
  bool has_missing() { return presence().values != nullptr; }

  // Held so that other calls find them in the cache, and do not read the column again.
  std::vector<std::shared_ptr<const Prepared>>& held;
};

}  // namespace condjoin
