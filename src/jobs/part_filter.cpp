#include "jobs/part_filter.hpp"

#include <algorithm>

#include "arrow/read.hpp"
#include "condjoin/error.hpp"
#include "exec/join_operator.hpp"
#include "kernels/text_form.hpp"
#include "plan/skipping.hpp"

namespace condjoin {
namespace {

// Where the source is in no order, so few rows of the other side already match every range.
constexpr size_t kRowsTriedFirst = 1024;
// Each alternative of an `or` costs a small join.
constexpr size_t kMostAlternatives = 64;

void rule_out_ranges(const Table& ranges, const Conditions& on_range, const Table& other, PartFlags& needed) {
  if (ranges.columns.empty() || on_range.on.empty()) return;
  std::vector<uint8_t> lacks_least(ranges.rows), lacks_greatest(ranges.rows);
  read_nulls(ranges.columns[0], 0, ranges.rows, lacks_least.data());
  read_nulls(ranges.columns[1], 0, ranges.rows, lacks_greatest.data());
  const auto still_needed = [&](const Table& rows) {
    const Buffer<uint32_t> counts = JoinOperator(JoinRequest(on_range), {rows, rows}, {}).count(ranges);
    PartFlags flags(needed.size());
    for (size_t part = 0; part < flags.size(); ++part)
      flags[part] = needed[part] && (counts[part] > 0 || lacks_least[part] || lacks_greatest[part]);
    return flags;
  };
  try {
    if (other.rows > kRowsTriedFirst && still_needed(other.slice(0, kRowsTriedFirst)) == needed) return;
    needed = still_needed(other);
  } catch (const Error&) {
    return;  // whatever is wrong, the real step says it with the columns' own names
  }
}

// The conditions of which one must hold. A list of plain values is an equality with each.
std::vector<Expr> alternatives_of(const Expr& condition, const Table& keys) {
  if (!condition.is_call(syntax::kIn) || !condition[0].as_column() || !condition[1].is_call(syntax::kTuple))
    return condition.disjuncts();
  const Kind kind = keys.column(condition[0].as_column()->name, "the source").type().kind;
  if (!is_integer(kind) && kind != Kind::string) return {condition};
  std::vector<Expr> equalities;
  for (const Expr& value : condition[1].arguments())
    equalities.push_back(Expr::compare(condition[0], Op::eq, value));
  return equalities;
}

}  // namespace

void add_flags(const PartFlags& more, PartFlags& flags) {
  for (size_t part = 0; part < flags.size(); ++part) flags[part] = flags[part] || more[part];
}

void rule_out_unmatched(const SourceReader& reader, const Table& keys, const Conditions& conditions,
                        Side side, const Table& other, PartFlags& needed) {
  for (const Column& key : keys.columns) {
    const size_t column = std::ranges::find(reader.names(), key.name) - reader.names().begin();
    if (column == reader.names().size() || !key.type().same_storage(reader.shape().columns[column].type()))
      continue;
    const Conditions on_range = conditions_on_range(conditions, side, key.name, other);
    if (!on_range.on.empty()) rule_out_ranges(reader.part_ranges(column), on_range, other, needed);
  }
}

void rule_out_failing(const SourceReader& reader, const Table& keys, const Expr& condition,
                      PartFlags& needed) {
  const Table one_row{.rows = 1};
  for (const Expr& conjunct : condition.conjuncts()) {
    const std::vector<Expr> alternatives = alternatives_of(conjunct, keys);
    if (alternatives.size() > kMostAlternatives) continue;
    PartFlags by_any(needed.size());
    for (const Expr& alternative : alternatives) {
      PartFlags by_one = needed;
      rule_out_unmatched(reader, keys, {.on = alternative.conjuncts()}, Side::left, one_row, by_one);
      add_flags(by_one, by_any);
    }
    needed = std::move(by_any);
  }
}

void rule_out_unlisted(const SourceReader& reader, size_t column, const Column& texts, PartFlags& needed) {
  const Table ranges = reader.part_ranges(column);
  if (ranges.columns.empty()) return;
  const TypePtr& type = ranges.columns[0].type_ptr();
  // In the other types, several values may share a text form.
  if (type->kind != Kind::string && !is_integer(type->kind) && type->kind != Kind::date) return;
  Column values = type->kind == Kind::string ? texts : make_column("", type, parse_text_forms(*type, texts));
  values.name = "value";
  const Table list{{values}, values.size()};
  const Conditions is_listed{.by = {{"cell", "value"}}};
  rule_out_ranges(ranges, conditions_on_range(is_listed, Side::left, "cell", list), list, needed);
}

}  // namespace condjoin
