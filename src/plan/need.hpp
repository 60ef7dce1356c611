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
    best,     // the one that `keep` picks
  };

  // Pairs, any or best. `right` has the column that `keep` ranks by.
  static Need of(const Keep& keep, const Table& right);

  Purpose purpose;
  // The folds that read right values; counting matches is not one.
  size_t value_folds = 0;
  Keep keep;
  // Of the column that smallest or largest ranks by.
  std::string ranked_signature;

  bool wants_one() const { return purpose == Purpose::any || purpose == Purpose::best; }
  bool wants_listing() const { return purpose == Purpose::pairs || purpose == Purpose::compact; }
  // Whether the wanted match is the last in ascending order of its row or its ranked column.
  bool wants_last() const { return keep.rule == Keep::Rule::last || keep.rule == Keep::Rule::largest; }
  // Whether sorting by the dimension puts the matches in order of rank.
  bool ranks_by(const Dimension& dimension) const {
    return dimension.signature == ranked_signature && dimension.is_range();
  }
};

inline Need Need::of(const Keep& keep, const Table& right) {
  if (keep.rule == Keep::Rule::all) return {Purpose::pairs};
  if (keep.rule == Keep::Rule::any) return {.purpose = Purpose::any, .keep = keep};
  Need need{.purpose = Purpose::best, .keep = keep};
  if (keep.ranks_by_value())
    need.ranked_signature =
        signature_of(*bind_ranking(right.column(keep.right_column, table_name(Side::right))));
  return need;
}

}  // namespace condjoin
