#include "compat/janitor_rows.hpp"

#include "exec/join_operator.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/ranking.hpp"

namespace condjoin::janitor {
namespace {

// Whether the left value bounds the right one from above.
bool is_upper_bound(const Expr& condition) {
  return condition.comparison() == Op::gt || condition.comparison() == Op::ge;
}

// The conditions whose right columns give the listing order, most significant first.
std::vector<const Expr*> sorting_conditions(const Conditions& conditions) {
  std::vector<const Expr*> found;
  for (const Expr& condition : conditions.on) {
    if (is_ordering(condition.comparison().value())) found.push_back(&condition);
  }
  if (!has_equality(conditions)) return {found.empty() ? &conditions.on.front() : found.front()};
  if (found.size() <= 2) return found;
  const auto opposed = std::ranges::find(found, !is_upper_bound(*found[0]),
                                         [](const Expr* condition) { return is_upper_bound(*condition); });
  return {found[0], opposed == found.end() ? found[1] : *opposed};
}

// Whether the keys other than `missing` fall at least once and never rise.
bool descends(std::span<const uint64_t> keys, uint64_t missing) {
  uint64_t first = missing, last = missing;
  for (const uint64_t key : keys) {
    if (key == missing) continue;
    if (key > last) return false;
    if (first == missing) first = key;
    last = key;
  }
  return last < first;
}

// The positions of the keys other than `missing` from last to first, then those of the rest.
Buffer<Row> backwards(std::span<const uint64_t> keys, uint64_t missing) {
  Buffer<Row> order(keys.size());
  const size_t present = keys.size() - std::ranges::count(keys, missing);
  size_t last_present = present, next_missing = present;
  for (size_t i = 0; i < keys.size(); ++i) order[keys[i] == missing ? next_missing++ : --last_present] = i;
  return order;
}

}  // namespace

std::string column_on(const Expr& condition, Side side) { return condition.columns(side).front(); }

bool has_equality(const Conditions& conditions) {
  return std::ranges::count(conditions.on, Op::eq, &Expr::comparison) > 0;
}

bool lists_by_position(const Conditions& conditions) { return sorting_conditions(conditions).empty(); }

Buffer<Row> complete_rows(const Conditions& conditions, Side side, const Table& keys) {
  Buffer<uint8_t> incomplete;
  for (const Expr& condition : conditions.on) {
    const Column& column = keys.column(column_on(condition, side), table_name(side));
    if (condition.comparison() == Op::ne || !may_have_missing(column)) continue;
    Buffer<uint8_t> missing = missing_flags(column);
    std::transform(incomplete.begin(), incomplete.end(), missing.data(), missing.data(), std::bit_or());
    incomplete = std::move(missing);
  }
  if (!incomplete.empty())
    return rows_where(keys.rows, [flags = incomplete.data()](size_t row) { return flags[row] == 0; });
  return every_row(keys.rows);
}

Buffer<Row> rows_without_match(const Conditions& conditions, const Table& left, const Table& right,
                               const Context& context) {
  const Matches matches =
      JoinOperator(JoinRequest(conditions, {.keep = KeepRule::any}), {right}, context).matches(left);
  return rows_where(left.rows, [counts = matches.counts()](size_t row) { return counts[row] == 0; });
}

Buffer<Row> listing_order(const Conditions& conditions, const Table& right) {
  // Stable sorts from the least significant column to the most.
  std::vector<const Expr*> sorting = sorting_conditions(conditions);
  std::ranges::reverse(sorting);
  Buffer<Row> rows = complete_rows(conditions, Side::right, right);
  bool untouched = rows.size() == right.rows;  // `rows` is still every row, in order
  for (const Expr* condition : sorting) {
    ValueKeys values(right.column(column_on(*condition, Side::right), table_name(Side::right)), false);
    if (!untouched) values.keys = permute(values.keys.data(), rows);
    if (std::ranges::is_sorted(values.keys)) continue;
    Buffer<Row> order =
        !has_equality(conditions) && descends(values.keys, values.largest)
            ? backwards(values.keys, values.largest)
            : sort_rows(
                  {.rows = rows.size(), .keys = {values.keys.data(), true}, .largest_key = values.largest});
    rows = untouched ? std::move(order) : permute(rows.data(), order);
    untouched = false;
  }
  return rows;
}

}  // namespace condjoin::janitor
