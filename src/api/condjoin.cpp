// The public interface: it imports the streams, fills a JoinRequest, and exports what the operator gives.
#include "condjoin/condjoin.hpp"

#include "api/parameter_values.hpp"
#include "api/streams.hpp"
#include "base/error.hpp"
#include "exec/explain.hpp"
#include "exec/join_stream.hpp"

namespace condjoin {
namespace {

Conditions parse(const Query& query) {
  Conditions conditions{
      .by = query.by, .nulls_equal = query.nulls_equal, .parameters = parameters_of(query.params)};
  if (!query.on.empty()) parse_conditions(query.on, conditions);
  return conditions;
}

std::vector<Aggregate> parse(const std::vector<AggregateColumn>& aggregates, const Conditions& conditions) {
  if (aggregates.empty())
    fail(ErrorKind::value, "option-invalid", "There is no aggregate. Give one or more.");
  std::vector<Aggregate> parsed;
  parsed.reserve(aggregates.size());
  for (const auto& [name, function, column] : aggregates)
    parsed.push_back(column ? parse_aggregate(name, function, column)
                            : parse_aggregate_text(name, function, conditions.parameters));
  return parsed;
}

Input input_of(const Table& table, const JoinRequest& request, Side side) {
  return {table, carried_from(table, request, side)};
}

// Feeds a JoinStream from the left stream as its batches are asked for.
class Batches {
 public:
  Batches(const JoinOperator& join, ArrowArrayStream* left, size_t batch_rows)
      : request_(join.request()),
        left_(left),
        joined_(join, input_of(left_.empty_table(), request_, Side::left), batch_rows) {}

  const Table& shape() const { return joined_.empty_result(); }

  std::optional<Table> next() {
    while (true) {
      if (std::optional<Table> batch = joined_.next()) return batch;
      if (finished_) return std::nullopt;
      if (const std::optional<Table> part = left_.next()) {
        joined_.push(input_of(*part, request_, Side::left));
      } else {
        joined_.finish();
        finished_ = true;
      }
    }
  }

 private:
  JoinRequest request_;
  StreamReader left_;
  JoinStream joined_;
  bool finished_ = false;
};

}  // namespace

struct MatchedPairs::State {
  Matches matches;
  Context context;
};

uint64_t MatchedPairs::size() const { return state_->matches.pairs(); }

std::span<const uint32_t> MatchedPairs::counts() const { return state_->matches.counts(); }

size_t MatchedPairs::read(uint64_t first, std::span<int64_t> left, std::span<int64_t> right) const {
  if (first >= size()) return 0;
  const size_t pairs = std::min<uint64_t>({left.size(), right.size(), size() - first});
  state_->context.run([&] { state_->matches.copy_pairs(first, left.first(pairs), right.first(pairs)); });
  return pairs;
}

struct Index::State {
  Context context;
  Table right;
  Conditions conditions;
  // Null for a single call.
  std::shared_ptr<PreparedRight> prepared;

  JoinOperator operator_for(const ResultOptions& options, std::vector<Aggregate> aggregates = {}) const {
    JoinRequest request(conditions, options, std::move(aggregates));
    Input input = input_of(right, request, Side::right);
    return {std::move(request), std::move(input), context, prepared};
  }

  Input read_left(OwnedStream& left, const JoinOperator& join) const {
    return input_of(read_table(left, context), join.request(), Side::left);
  }
};

Index::Index(ArrowArrayStream* right, const Query& query, const Execution& execution)
    : Index(right, query, execution, true) {}

Index::Index(ArrowArrayStream* right, const Query& query, const Execution& execution, bool reused) {
  OwnedStream stream(right);
  const Context context = context_of(execution);
  Conditions conditions = parse(query);
  state_ = std::make_shared<State>(State{context, read_table(stream, context), std::move(conditions),
                                         reused ? std::make_shared<PreparedRight>(true) : nullptr});
}

ArrowArrayStream Index::join(ArrowArrayStream* left, const ResultOptions& options) const {
  OwnedStream stream(left);
  const JoinOperator join = state_->operator_for(options);
  return to_stream(join.run(state_->read_left(stream, join)));
}

ArrowArrayStream Index::join_batches(ArrowArrayStream* left, const ResultOptions& options,
                                     size_t batch_rows) const {
  OwnedStream stream(left);
  if (batch_rows == 0) fail(ErrorKind::value, "option-invalid", "batch_rows is 0. Give 1 or more.");
  const auto batches = std::make_shared<Batches>(state_->operator_for(options), &stream, batch_rows);
  ArrowArrayStream result{};
  export_stream(
      batches->shape(), [batches] { return batches->next(); }, &result);
  return result;
}

ArrowArrayStream Index::aggregate(ArrowArrayStream* left, const std::vector<AggregateColumn>& aggregates,
                                  const AggregateOptions& options) const {
  OwnedStream stream(left);
  const JoinOperator join = state_->operator_for({.how = options.how, .left_columns = options.columns},
                                                 parse(aggregates, state_->conditions));
  return to_stream(join.run(state_->read_left(stream, join)));
}

uint64_t Index::count(ArrowArrayStream* left) const {
  OwnedStream stream(left);
  return state_->operator_for({}).count_pairs(read_table(stream, state_->context));
}

MatchedPairs Index::matches(ArrowArrayStream* left, const Choice<KeepRule>& keep) const {
  return matches(left, ResultOptions{.keep = keep});
}

MatchedPairs Index::matches(ArrowArrayStream* left, const ResultOptions& options) const {
  OwnedStream stream(left);
  const JoinOperator join = state_->operator_for({.keep = options.keep,
                                                  .k = options.k,
                                                  .ties = options.ties,
                                                  .reuse = options.reuse,
                                                  .seed = options.seed});
  return MatchedPairs(std::make_shared<MatchedPairs::State>(
      MatchedPairs::State{join.matches(read_table(stream, state_->context)), state_->context}));
}

std::string Index::explain(ArrowArrayStream* left, const ResultOptions& options,
                           const ExplainOptions& detail) const {
  OwnedStream stream(left);
  const JoinOperator join =
      state_->operator_for(options, detail.aggregates.empty() ? std::vector<Aggregate>()
                                                              : parse(detail.aggregates, state_->conditions));
  return condjoin::explain(join, state_->read_left(stream, join), detail.analyze);
}

// Holds the left stream while the right one is read, so that both are released whatever is thrown.
struct OneCall {
  OneCall(ArrowArrayStream* left_stream, ArrowArrayStream* right, const Query& query,
          const Execution& execution)
      : left(left_stream), index(right, query, execution, false) {}

  OwnedStream left;
  Index index;
};

ArrowArrayStream join(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                      const ResultOptions& options, const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.join(&call.left, options);
}

ArrowArrayStream join_batches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                              const ResultOptions& options, size_t batch_rows, const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.join_batches(&call.left, options, batch_rows);
}

ArrowArrayStream aggregate(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                           const std::vector<AggregateColumn>& aggregates, const AggregateOptions& options,
                           const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.aggregate(&call.left, aggregates, options);
}

uint64_t count(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
               const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.count(&call.left);
}

MatchedPairs matches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                     const Choice<KeepRule>& keep, const Execution& execution) {
  return matches(left, right, query, ResultOptions{.keep = keep}, execution);
}

MatchedPairs matches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                     const ResultOptions& options, const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.matches(&call.left, options);
}

std::string explain(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                    const ResultOptions& options, const ExplainOptions& detail, const Execution& execution) {
  OneCall call(left, right, query, execution);
  return call.index.explain(&call.left, options, detail);
}

}  // namespace condjoin
