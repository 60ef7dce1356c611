#include "keys/distances.hpp"

#include "base/error.hpp"
#include "keys/row_test.hpp"
#include "keys/values.hpp"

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
  static const Conditions nearer = [] {
    Conditions conditions;
    parse_conditions("l.above - l.value < l.value - l.below", conditions);
    return conditions;
  }();
  Table table{{value, below, above}, value.size()};
  table.columns[0].name = "value";
  table.columns[1].name = "below";
  table.columns[2].name = "above";
  return test_rows(nearer, table);
}

}  // namespace condjoin
