// The one driver of a join. Python, jobs, the pyjanitor layer, a cluster's tasks and the C++ interface each
// fill a JoinRequest and call this. For a left table it:
// 1. plans (plan/planner.hpp), using and adding to what is prepared for the right side;
// 2. runs the plan into a sink: picks, stored pairs, or the folds of aggregates;
// 3. gathers the result's columns.
// exec/join_stream.hpp takes the same steps for a left side that comes in parts.
#pragma once

#include "aggregate/aggregation.hpp"
#include "exec/found.hpp"
#include "exec/size_limit.hpp"
#include "plan/request.hpp"

namespace condjoin {

// Threads may share one. Each call runs in its context.
class JoinOperator {
 public:
  // Without `prepared`, nothing is kept from one call to the next.
  JoinOperator(JoinRequest request, Input right, Context context,
               std::shared_ptr<PreparedRight> prepared = nullptr);

  const JoinRequest& request() const { return request_; }
  const Input& right() const { return right_; }
  const Context& context() const { return context_; }
  bool reuses_right() const { return prepared_->reused; }

  // The plan that `run` follows. `left` has the request's key columns, here and below.
  JoinPlan plan(const Table& left) const;

  // The joined rows or, if the request has aggregates, the left rows with those.
  Table run(const Input& left) const;

  // The matches of each row of one side, before `keep`.
  Buffer<uint32_t> count(const Table& left, Side side = Side::left) const;
  uint64_t count_pairs(const Table& left) const;

  // The pairs that `keep` keeps, in the smallest form.
  Matches matches(const Table& left) const;
  // The pairs that `run` would show, for a caller that gathers them itself.
  Matches matches_within(const SizeLimit& limit, JoinPlan plan) const;

  // The aggregates of every left row, folded but not finished. `prepare` sees the aggregation before that.
  std::unique_ptr<Aggregation> fold(const Table& left, Aggregation::Rows rows,
                                    const std::function<void(Aggregation&)>& prepare = {}) const;

  // Cheap: nothing is folded yet.
  std::unique_ptr<Aggregation> start_aggregation(const Table& left, Aggregation::Rows rows) const;

  // The same operator for a right side with the same values, which is taken to be reused.
  JoinOperator for_stream(Input right) const;
  JoinOperator in_context(Context context) const { return {request_, right_, std::move(context), prepared_}; }

 private:
  JoinInputs inputs(const Table& left) const { return {request_.conditions, left, right_.keys, prepared_}; }
  Table run_aggregates(const Input& left) const;
  Table aggregate_in_order(JoinPlan planned, const Input& left, Aggregation::Rows rows) const;
  Table run_pairs(const Input& left) const;

  JoinRequest request_;
  Input right_;
  Context context_;
  std::shared_ptr<PreparedRight> prepared_;
};

}  // namespace condjoin
