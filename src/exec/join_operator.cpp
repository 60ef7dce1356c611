#include "exec/join_operator.hpp"

#include <numeric>

#include "base/lists.hpp"
#include "base/machine.hpp"
#include "exec/list_join.hpp"
#include "exec/output.hpp"
#include "exec/size_check.hpp"
#include "kernels/present_rows.hpp"
#include "plan/left_order.hpp"
#include "plan/planner.hpp"

namespace condjoin {
namespace {

// `matches` may hold this share of the available memory. Past that, it finds pairs again when they are read.
constexpr size_t kAvailablePerStoredByte = 4;

// Writes each block of picks as soon as it is found. That needs the result's size in advance: every left
// row, which an inner join takes on trust until a row has no match.
std::optional<Table> write_while_probing(const Output& output, size_t left_rows, const JoinRequest& request,
                                         MatchFinder& finder, PlanRunner& runner) {
  if (request.keeps_unmatched(Side::right)) return std::nullopt;
  const bool keeps_unmatched = request.keeps_unmatched(Side::left);
  std::optional<RowWriter> writer;
  UsePicks write = [&](size_t first_row, std::span<const Row> picks) {
    if (!keeps_unmatched && count_present(picks) < picks.size()) return false;
    writer->write(first_row, {}, picks);
    return true;
  };
  const bool complete = finder.find_unstored(runner, [&] {
    writer.emplace(output.writer(left_rows, 0));
    return write;
  });
  return complete && writer ? std::optional(output.finish(*writer)) : std::nullopt;
}

}  // namespace

JoinOperator::JoinOperator(JoinRequest request, Input right, Context context,
                           std::shared_ptr<PreparedRight> prepared)
    : request_(std::move(request)),
      right_(std::move(right)),
      context_(std::move(context)),
      prepared_(prepared ? std::move(prepared) : std::make_shared<PreparedRight>(false)) {}

JoinOperator JoinOperator::for_stream(Input right) const {
  return {request_, std::move(right), context_,
          prepared_->reused ? prepared_ : std::make_shared<PreparedRight>(true)};
}

JoinPlan JoinOperator::plan(const Table& left) const {
  return context_.run([&] {
    if (request_.aggregates.empty())
      return plan_join(inputs(left), MatchFinder::need_of(request_, right_.keys), context_);
    const auto aggregation = start_aggregation(left, Aggregation::Rows::all);
    const Need need{aggregation->can_sweep() ? Need::Purpose::folds : Need::Purpose::compact,
                    aggregation->value_folds()};
    return plan_join(inputs(left), need, context_);
  });
}

Table JoinOperator::run(const Input& left) const {
  return context_.run([&] { return request_.aggregates.empty() ? run_pairs(left) : run_aggregates(left); });
}

Table JoinOperator::run_pairs(const Input& left) const {
  const std::optional<ListJoin> list = as_list_join(*this, left.keys);
  std::optional<PlanRunner> runner;
  if (!list) runner.emplace(plan(left.keys), context_);
  const Output output(left, right_, request_, 0, false);
  const SizeLimit limit(context_, output.row_bytes(), request_.options.max_rows);
  if (list) return output.build(list->run(), 0, {}, limit);
  MatchFinder finder(request_, right_.rows());
  if (left.rows() > kBlockRows && limit.allows(static_cast<double>(left.rows()))) {
    if (std::optional<Table> result = write_while_probing(output, left.rows(), request_, finder, *runner))
      return std::move(*result);
  }
  const Found found = find_within(limit, finder, *runner, request_);
  // The keys and the index make room for the result.
  runner.reset();

  ShownRightRows shown(request_.keeps_unmatched(Side::right) ? right_.rows() : 0);
  shown.add(found);
  const Buffer<Row> unmatched = shown.others();
  if (const auto* picks = std::get_if<Picks>(&found)) return output.build(*picks, 0, unmatched, limit);
  const auto& matches = std::get<Matches>(found);
  return output.build(matches, matches.parts(0, left.rows(), request_.keeps_unmatched(Side::left)), unmatched,
                      limit);
}

std::unique_ptr<Aggregation> JoinOperator::start_aggregation(const Table& left,
                                                             Aggregation::Rows rows) const {
  return std::make_unique<Aggregation>(request_.aggregates, left, right_.keys, right_.payload,
                                       prepared_->aggregates, rows);
}

std::unique_ptr<Aggregation> JoinOperator::fold(const Table& left, Aggregation::Rows rows,
                                                const std::function<void(Aggregation&)>& prepare) const {
  return context_.run([&] {
    return PlanRunner(plan(left), context_).fold([&] {
      std::unique_ptr<Aggregation> aggregation = start_aggregation(left, rows);
      if (prepare) prepare(*aggregation);
      return aggregation;
    });
  });
}

Table JoinOperator::run_aggregates(const Input& left) const {
  std::vector<std::string> names = left.payload.names();
  for (const Aggregate& aggregate : request_.aggregates) {
    if (std::ranges::count(names, aggregate.name) > 0)
      fail_clash(aggregate.name, "Give the aggregate another name, or leave the column out with `columns`.");
    names.push_back(aggregate.name);
  }
  const auto rows = request_.how == How::inner ? Aggregation::Rows::matched : Aggregation::Rows::all;
  JoinPlan planned = plan(left.keys);
  if (should_order_left(planned, context_)) {
    try {
      return aggregate_in_order(std::move(planned), left, rows);
    } catch (const Error& error) {
      // An error may name a left row, so it is met again with the rows in the caller's order.
      if (error.kind() == ErrorKind::memory) throw;
    }
    planned = plan(left.keys);
  }
  return PlanRunner(std::move(planned), context_)
      .fold([&] { return start_aggregation(left.keys, rows); })
      ->finish(left.payload);
}

Table JoinOperator::aggregate_in_order(JoinPlan planned, const Input& left, Aggregation::Rows rows) const {
  std::vector<std::string> names;
  for (const Aggregate& aggregate : request_.aggregates) append(names, aggregate.columns(Side::left));
  OrderedLeft ordered = order_left(std::move(planned), names);
  const Table keys = ordered.plan.inputs.left;
  const auto aggregation =
      PlanRunner(std::move(ordered.plan), context_).fold([&] { return start_aggregation(keys, rows); });
  return aggregation->finish(left.payload, std::move(ordered.places));
}

Buffer<uint32_t> JoinOperator::count(const Table& left, Side side) const {
  return context_.run(
      [&] { return count_matches(side == Side::left ? inputs(left) : inputs(left).swapped(), context_); });
}

uint64_t JoinOperator::count_pairs(const Table& left) const {
  const Buffer<uint32_t> counts = count(left);
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

Matches JoinOperator::matches(const Table& left) const {
  return context_.run([&] {
    if (!request_.lists_all_pairs()) {
      PlanRunner runner(plan(left), context_);
      return as_matches(MatchFinder(request_, right_.rows()).find(runner, 0, {}));
    }
    const bool surely_small = left.rows * right_.rows() < kAlwaysAvailable;
    const size_t bytes = surely_small ? SIZE_MAX : context_.available_memory() / kAvailablePerStoredByte;
    return PlanRunner(plan_join(inputs(left), {Need::Purpose::compact}, context_), context_)
        .run([&](std::shared_ptr<const Prober> prober) {
          return Matches(std::move(prober), {.bytes = bytes});
        });
  });
}

Matches JoinOperator::matches_within(const SizeLimit& limit, JoinPlan plan) const {
  return context_.run([&] {
    PlanRunner runner(std::move(plan), context_);
    MatchFinder finder(request_, right_.rows());
    return as_matches(find_within(limit, finder, runner, request_));
  });
}

}  // namespace condjoin
