// Applies `keep`, `validate`, and the choice of rows of semi and anti joins to the matches of a plan. One
// finder serves all the left tables of a stream, because `validate` and `reuse` span them.
#pragma once

#include "exec/found.hpp"
#include "index/taken_rows.hpp"
#include "plan/request.hpp"

namespace condjoin {

class MatchFinder {
 public:
  // `request` must outlive the finder.
  MatchFinder(const JoinRequest& request, size_t right_rows);

  // What the plan given to `find` must have been made for.
  static Need need_of(const JoinRequest& request, const Table& right);

  // For semi and anti joins, a left row has a pick if it is kept. `first_left_row` places the left table in a
  // stream, and `policy` is for stored pairs.
  Found find(PlanRunner& runner, size_t first_left_row, const Matches::Policy& policy);

  // Gives the picks to begin()'s callback as they are found, if the join has at most one match for each left
  // row and nothing else to check. Returns whether that succeeded for every row. If not, call `find`.
  bool find_unstored(PlanRunner& runner, const std::function<UsePicks()>& begin);

 private:
  Found find_kept(PlanRunner& runner, size_t first_left_row, const Matches::Policy& policy);
  bool should_try_single_matches(const PlanRunner& runner) const;
  [[noreturn]] void refuse_several(const JoinInputs& inputs, const Context& context,
                                   size_t first_left_row) const;
  Picks only_matches(PlanRunner& runner, size_t first_left_row);
  void validate_right(const JoinInputs& inputs, const Context& context, size_t first_left_row);
  void note_match(size_t left_row, Row right_row);

  const JoinRequest& request_;
  // By right row, under a `validate` that allows it one match.
  Buffer<uint8_t> matched_;
  // Unless a right row may be used again.
  std::optional<TakenRows> taken_;
  bool met_several_ = false;
};

}  // namespace condjoin
