// A semi or anti join on one equality only asks whether each left value is in a list. The tests behind
// filter_in answer that with a bit for each row, several times faster than a match is found.
#pragma once

#include "exec/join_operator.hpp"
#include "exec/picks.hpp"

namespace condjoin {

struct ListJoin {
  Column cells, listed;
  bool anti;

  // A pick, of any right row, for each left row that is kept.
  Picks run() const;
};

// Nothing unless the join is of that kind, and large enough to gain.
std::optional<ListJoin> as_list_join(const JoinOperator& join, const Table& left);

}  // namespace condjoin
