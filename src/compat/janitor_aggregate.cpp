#include "compat/janitor.hpp"
#include "compat/janitor_rows.hpp"
#include "exec/join_operator.hpp"

#include "kernels/gather.hpp"

namespace condjoin::janitor {
namespace {

// The columns of one side that `conditions` read, at the `rows`.
Table keys_at(const Conditions& conditions, Side side, const Table& keys, std::span<const Row> rows) {
  return take_subset(compared_columns(conditions, side, keys), rows);
}

bool repeats_a_key(const Conditions& equalities, const Table& keys, const Context& context) {
  Conditions own;
  for (const std::string& name : equalities.columns(Side::left)) own.by.emplace_back(name, name);
  return JoinOperator(JoinRequest(std::move(own)), {keys}, context).count_pairs(keys) > keys.rows;
}

// pyjanitor drops the rows whose equality keys the other side lacks. In reverse, where keys repeat, it does
// so only if that is all of them.
Buffer<Row> listed_rows(const Conditions& conditions, const Table& target, const Table& source,
                        std::span<const int64_t> matches, bool reverse, const Context& context) {
  Buffer<Row> rows = complete_rows(conditions, Side::left, target);
  const auto matched = [&](Row row) { return matches[row] > 0; };
  const auto is_unequal = [](const Expr& condition) { return condition.comparison() == Op::ne; };
  if (std::ranges::all_of(rows, matched) || std::ranges::all_of(conditions.on, is_unequal)) return rows;
  const Buffer<Row> source_rows = complete_rows(conditions, Side::right, source);
  if (source_rows.empty()) return {};
  Conditions equalities = conditions;
  std::erase_if(equalities.on, [](const Expr& condition) { return condition.comparison() != Op::eq; });
  if (equalities.on.empty()) return rows;

  Buffer<uint8_t> listed(target.rows, 0);
  for (const Row row : rows) listed[row] = 1;
  const Buffer<Row> unmatched =
      rows_where(target.rows, [&](Row row) { return listed[row] && !matched(row); });
  const Table without_match = keys_at(equalities, Side::left, target, unmatched);
  const Table complete = keys_at(equalities, Side::right, source, source_rows);
  for (const Row without_partner : rows_without_match(equalities, without_match, complete, context))
    listed[unmatched[without_partner]] = 0;
  Buffer<Row> kept = rows_where(target.rows, [&](Row row) { return listed[row] != 0; });
  const bool keeps_all = reverse && !kept.empty() && kept.size() < rows.size() &&
                         repeats_a_key(equalities, keys_at(equalities, Side::left, target, rows), context);
  return std::move(keeps_all ? rows : kept);
}

}  // namespace

Table aggregate(const Conditions& conditions, const Table& target, const Input& source,
                std::vector<Aggregate> aggregates, bool reverse, const Context& context) {
  const Conditions oriented = reverse ? conditions.swapped() : conditions;
  aggregates.push_back(parse_aggregate("matches", "count", std::nullopt));
  const JoinOperator join(JoinRequest(oriented, {.how = How::left}, std::move(aggregates)), source, context);
  Table totals = join.run({target, {.rows = target.rows}});
  const auto* matches = static_cast<const int64_t*>(only_chunk(totals.columns.back()).buffers[1]);
  const Buffer<Row> rows =
      listed_rows(oriented, target, source.keys, {matches, target.rows}, reverse, context);
  totals.columns.push_back(row_numbers("position", target.rows));
  return take_subset(totals, rows);
}

}  // namespace condjoin::janitor
