#include "keys/distances.hpp"

#include "base/error.hpp"
#include "expr/evaluate.hpp"
#include "expr/parser.hpp"
#include "keys/comparison.hpp"

namespace condjoin {

void require_distances(const Column& value, const Column& target) {
  for (const Column* column : {&value, &target}) {
    if (const Family family = bind_ranking(*column)->family;
        family == Family::text || family == Family::category) {
      fail(ErrorKind::type, "types-incomparable",
           "nearest needs numbers or times, and column '{}' is {}. Use smallest or largest.", column->name,
           column->type().describe());
    }
  }
}

Buffer<uint8_t> nearer_above(const Column& value, const Column& below, const Column& above) {
  Table table{{value, below, above}, value.size()};
  table.columns[0].name = "value";
  table.columns[1].name = "below";
  table.columns[2].name = "above";
  const RowMask nearer =
      rows_passing(parse_expression("l.above - l.value < l.value - l.below"), Side::left, table);
  Buffer<uint8_t> flags(table.rows);
  parallel_blocks(table.rows, [&](size_t begin, size_t count) {
    for (size_t row = begin; row < begin + count; ++row) flags[row] = bit_at(nearer.data(), row);
  });
  return flags;
}

}  // namespace condjoin
