#include "condjoin/condjoin.hpp"

#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "base/context.hpp"
#include "base/error.hpp"
#include "compat/row_filter.hpp"
#include "exec/join.hpp"
#include "exec/join_stream.hpp"
#include "expr/key_set.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

using Names = std::optional<std::vector<std::string>>;

Context context_of(const Execution& execution) {
  return {.threads = execution.threads, .poll = execution.poll, .warn = execution.warn};
}

// Takes over both streams before anything can throw.
struct Call {
  Call(ArrowArrayStream* left_stream, ArrowArrayStream* right_stream, const Execution& execution)
      : left(left_stream), right(right_stream), context(context_of(execution)), active(context) {}

  Owned<ArrowArrayStream> left, right;
  Context context;
  ActiveContext active;
};

Table read(ArrowArrayStream& stream) { return StreamReader(&stream).read_all(); }

Input carrying(const Table& table, const Names& names, Side side) {
  if (!names) return {table, table};
  Table payload{.rows = table.rows};
  for (const std::string& name : *names) {
    if (std::ranges::count(payload.columns, name, &Column::name) == 0)
      payload.columns.push_back(table.column(name, table_name(side)));
  }
  return {table, std::move(payload)};
}

Conditions parse(const Query& query) {
  Conditions conditions{.by = query.by, .nulls_equal = query.nulls_equal};
  if (!query.on.empty()) parse_conditions(query.on, conditions);
  if (conditions.on.empty() && conditions.by.empty())
    fail(ErrorKind::value, "condition-syntax", "There is no condition. Give `on`, `by` or both.");
  return conditions;
}

JoinOptions parse(const ResultOptions& options) {
  return {parse_how(options.how), parse_keep(options.keep),         options.suffix,  options.indicator,
          options.positions,      parse_validate(options.validate), options.max_rows};
}

ArrowArrayStream to_stream(Table table) {
  ArrowArrayStream stream{};
  export_table(materialize(std::move(table)), &stream);
  return stream;
}

// Feeds a JoinStream from the left stream as its batches are asked for.
class Batches {
 public:
  Batches(Call& call, const Query& query, const ResultOptions& options, size_t batch_rows)
      : left_(&call.left),
        left_columns_(options.left_columns),
        joined_(std::make_shared<PreparedRight>(parse(query), true),
                carrying(left_.empty_table(), left_columns_, Side::left),
                carrying(read(call.right), options.right_columns, Side::right), parse(options), batch_rows) {}

  Table shape() const { return materialize(joined_.empty_result()); }

  std::optional<Table> next() {
    while (true) {
      if (std::optional<Table> batch = joined_.next()) return materialize(std::move(*batch));
      if (finished_) return std::nullopt;
      if (const std::optional<Table> part = left_.next()) {
        joined_.push(carrying(*part, left_columns_, Side::left));
      } else {
        joined_.finish();
        finished_ = true;
      }
    }
  }

 private:
  StreamReader left_;
  Names left_columns_;
  JoinStream joined_;
  bool finished_ = false;
};

}  // namespace

struct MatchedPairs::State {
  Matches matches;
  Execution execution;
};

uint64_t MatchedPairs::size() const { return state_->matches.pairs(); }

std::span<const uint32_t> MatchedPairs::counts() const { return state_->matches.counts(); }

size_t MatchedPairs::read(uint64_t first, std::span<int64_t> left, std::span<int64_t> right) const {
  if (first >= size()) return 0;
  const size_t pairs = std::min<uint64_t>({left.size(), right.size(), size() - first});
  context_of(state_->execution).run([&] {
    state_->matches.copy_pairs(first, left.first(pairs), right.first(pairs));
  });
  return pairs;
}

ArrowArrayStream join(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                      const ResultOptions& options, const Execution& execution) {
  Call call(left, right, execution);
  PreparedRight prepared(parse(query), false);
  const JoinOptions parsed = parse(options);
  return to_stream(join(prepared, carrying(read(call.left), options.left_columns, Side::left),
                        carrying(read(call.right), options.right_columns, Side::right), parsed));
}

ArrowArrayStream join_batches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                              const ResultOptions& options, size_t batch_rows, const Execution& execution) {
  Call call(left, right, execution);
  if (batch_rows == 0) fail(ErrorKind::value, "option-invalid", "batch_rows is 0. Give 1 or more.");
  const auto batches = std::make_shared<Batches>(call, query, options, batch_rows);
  const auto next = [batches, execution] {
    return context_of(execution).run([&] { return batches->next(); });
  };
  ArrowArrayStream stream{};
  export_stream(batches->shape(), next, &stream);
  return stream;
}

ArrowArrayStream aggregate(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                           const std::vector<AggregateColumn>& aggregates, const AggregateOptions& options,
                           const Execution& execution) {
  Call call(left, right, execution);
  PreparedRight prepared(parse(query), false);
  if (aggregates.empty())
    fail(ErrorKind::value, "option-invalid", "There is no aggregate. Give one or more.");
  std::vector<Aggregate> parsed;
  parsed.reserve(aggregates.size());
  for (const auto& [name, function, column] : aggregates)
    parsed.push_back(parse_aggregate(name, function, column));
  return to_stream(join_aggregate(prepared, carrying(read(call.left), options.columns, Side::left),
                                  carrying(read(call.right), {}, Side::right), parsed,
                                  parse_how(options.how)));
}

uint64_t count(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
               const Execution& execution) {
  Call call(left, right, execution);
  PreparedRight prepared(parse(query), false);
  return count_pairs(prepared, read(call.left), read(call.right));
}

MatchedPairs matches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                     const std::string& keep, const Execution& execution) {
  Call call(left, right, execution);
  PreparedRight prepared(parse(query), false);
  const Keep parsed = parse_keep(keep);
  return MatchedPairs(std::make_shared<MatchedPairs::State>(
      MatchedPairs::State{find_matches(prepared, read(call.left), read(call.right), parsed), execution}));
}

ArrowArrayStream filter_in(ArrowArrayStream* table, const std::string& column, ArrowArrayStream* values,
                           bool anti, const Execution& execution) {
  Call call(table, values, execution);
  const Table rows = read(call.left), list = read(call.right);
  const Membership members =
      select_members(rows.column(column, "the table"), KeySet(only_column(list)), anti);
  if (members.warning && execution.warn) execution.warn(*members.warning);
  return to_stream(take_where(rows, members.rows));
}

}  // namespace condjoin
