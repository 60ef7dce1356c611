// What a sink wants of each left row's matches. The best strategy depends on it.
#pragma once

#include "expr/condition.hpp"
#include "expr/keep.hpp"
#include "keys/dimensions.hpp"

namespace condjoin {

struct Need {
  enum class Purpose {
    pairs,    // all, in order of right row
    compact,  // all, in whatever form is smallest
    folds,    // counts and aggregates
    any,      // one, if there is one
    best,     // those that `keep` picks
  };

  // Pairs, any or best. `right` has the columns that `keep` ranks by.
  static Need of(const Keep& keep, const Table& right);

  Purpose purpose;
  // The folds that read right values; counting matches is not one.
  size_t value_folds = 0;
  Keep keep;
  // Of the value that smallest or largest ranks by, if there is only one.
  std::string ranked_signature;

  // A `keep` for several matches, or for unused ones, only ever gets a PickPlan.
  bool wants_one() const { return purpose == Purpose::any || purpose == Purpose::best; }
  bool wants_listing() const { return purpose == Purpose::pairs || purpose == Purpose::compact; }
  // Whether the wanted match is the last in ascending order of its row or its ranked column.
  bool wants_last() const { return keep.prefers_later_rows(); }
  // Whether sorting by the dimension puts the matches in order of rank.
  bool ranks_by(const Dimension& dimension) const {
    return dimension.signature == ranked_signature && dimension.is_range();
  }
};

}  // namespace condjoin
