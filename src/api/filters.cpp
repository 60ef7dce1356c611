// The public filters.
#include "api/parameter_values.hpp"
#include "api/streams.hpp"
#include "expr/evaluate.hpp"
#include "expr/key_set.hpp"
#include "expr/membership.hpp"
#include "expr/parser.hpp"

namespace condjoin {

ArrowArrayStream filter_in(ArrowArrayStream* table, const std::string& column, ArrowArrayStream* values,
                           bool anti, const Execution& execution) {
  OwnedStream table_stream(table), values_stream(values);
  const Context context = context_of(execution);
  const Table rows = read_table(table_stream, context), list = read_table(values_stream, context);
  return context.run([&] {
    const Membership members =
        select_members(rows.column(column, "the table"), KeySet(only_column(list)), anti);
    if (members.warning && context.warn) context.warn(*members.warning);
    return to_stream(take_where(rows, members.rows));
  });
}

ArrowArrayStream filter_rows(ArrowArrayStream* table, const std::string& condition,
                             const ParameterValues& params, const Execution& execution) {
  OwnedStream table_stream(table);
  const Context context = context_of(execution);
  const Expr parsed = parse_row_filter(condition, parameters_of(params));
  const Table rows = read_table(table_stream, context);
  return context.run([&] { return to_stream(take_where(rows, rows_passing(parsed, Side::left, rows))); });
}

}  // namespace condjoin
