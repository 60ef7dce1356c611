#include "aggregate/right_values.hpp"

#include "base/block.hpp"
#include "expr/evaluate.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

struct Computed : Prepared {
  template <class Make>
  explicit Computed(const Make& make) : column(make()) {}
  Column column;
};

Column null_unless(const Column& values, const RowMask& passes) {
  Buffer<Row> rows(values.size());
  parallel_blocks(rows.size(), [&](size_t begin, size_t count) {
    for (size_t row = begin; row < begin + count; ++row)
      rows[row] = bit_at(passes.data(), row) ? row : kNoRow;
  });
  return take(values, rows, true);
}

}  // namespace

RightValues plain_values(const AggregateCall& call, const Table& right) {
  if (call.values.empty()) return {};
  return {right.column(call.plain_column()->name, table_name(Side::right))};
}

RightValues computed_values(const AggregateCall& call, const Table& right, AggregateCache& cache) {
  RightValues values;
  const auto cached = [&](const Expr& expr, const auto& make) {
    const std::string name = expr.text();
    const std::shared_ptr<const Computed> computed = cache.get_named<Computed>(name, make);
    values.held.push_back(computed);
    Column column = computed->column;
    column.name = name;
    return column;
  };
  const auto evaluated = [&](const Expr& expr) {
    return cached(expr, [&] {
      const ColumnRef* column = expr.as_column();
      return column ? right.column(column->name, table_name(Side::right))
                    : evaluate(expr, Side::right, right);
    });
  };
  const Expr value = call.values.empty() ? Expr::boolean(true) : call.values[0];
  if (!call.right_filter) {
    values.argument = evaluated(value);
  } else {
    values.argument = cached(Expr::call(syntax::kFilter, {value, *call.right_filter}), [&] {
      if (value.as_column())
        return null_unless(evaluated(value), rows_passing(*call.right_filter, Side::right, right));
      // A value that is dropped is not computed, so it cannot overflow.
      const Expr if_passing =
          Expr::call("if", {*call.right_filter, value, Expr::literal({Literal::Form::null})});
      return evaluate(if_passing, Side::right, right);
    });
  }
  for (const RankedBy& key : call.order) values.order.push_back({evaluated(key.value), key.descending});
  return values;
}

}  // namespace condjoin
