#include "plan/need.hpp"

#include "expr/binder.hpp"

namespace condjoin {

Need Need::of(const Keep& keep, const Table& right) {
  if (keep.rule == Keep::Rule::all) return {Purpose::pairs};
  Need need{.purpose = keep.rule == Keep::Rule::any ? Purpose::any : Purpose::best, .keep = keep};
  if (keep.ranks_by_one_value()) {
    const Table no_left;
    need.ranked_signature = Binder(no_left, right).bind_ordered(keep.ranking[0].value).signature;
  }
  return need;
}

}  // namespace condjoin
