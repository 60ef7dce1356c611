// A join as any front end asks for it: checked, but not yet bound to tables.
#pragma once

#include "aggregate/aggregate.hpp"
#include "condjoin/options.hpp"
#include "expr/condition.hpp"
#include "expr/keep.hpp"

namespace condjoin {

struct AddedColumn {
  std::string name;
  Expr value;
};

// Each throws `option-invalid` or `condition-syntax`. The first reads `keep`, `k`, `ties`, `reuse` and
// `seed`.
Keep read_keep(const ResultOptions& options, const Parameters& parameters);
std::vector<AddedColumn> read_added(const ResultOptions& options, const Parameters& parameters);

struct JoinRequest {
  JoinRequest() = default;
  // Throws `option-invalid` or `condition-syntax`. With aggregates, `how` must be left or inner.
  explicit JoinRequest(Conditions conditions, ResultOptions options = {},
                       std::vector<Aggregate> aggregates = {});

  Conditions conditions;
  ResultOptions options;
  // If there are any, the result is the left rows with these, and not pairs.
  std::vector<Aggregate> aggregates;
  // The options that are given as text.
  How how = How::inner;
  Keep keep;
  Validate validate = Validate::many_to_many;
  std::vector<AddedColumn> added;

  // Whether the result has the rows of `side` that match nothing, beside nulls for the other side.
  bool keeps_unmatched(Side side) const;
  // Semi and anti joins only choose among the left rows.
  bool selects_left_rows() const { return how == How::semi || how == How::anti; }
  bool lists_all_pairs() const {
    return keep.rule == Keep::Rule::all && !selects_left_rows() && aggregates.empty();
  }
  // Whether no left row is repeated and no other row is added, so that the left's index still fits.
  bool keeps_left_rows_apart() const;
  // Whether `validate` limits the rows of `side` to one match each.
  bool allows_one_match(Side side) const;

  // The columns of one side that are compared, ranked, aggregated or computed with. Names may repeat.
  std::vector<std::string> key_columns(Side side) const;
  // The columns of one side whose values reach the result.
  ColumnNames carried_columns(Side side) const;
  const ColumnSelection& selection(Side side) const {
    return side == Side::left ? options.left_columns : options.right_columns;
  }
  // What the result calls a carried column, before any suffix.
  std::string shown_name(Side side, const std::string& name) const;
  // Whether the right column of a `by` pair stays beside the left one, because it is given a name of its own.
  bool shows_both(const std::string& left_name, const std::string& right_name) const;

  // Replaces each expression of the ranking and of the added columns.
  void rewrite_values(const std::function<Expr(const Expr&)>& rewritten);
  // Calls rename(side, name) for every mention of a column.
  void rename_columns(const std::function<void(Side, std::string&)>& rename);
};

// One side of a join. `keys` has at least the request's key columns, typed so that they can be compared.
// `payload` has its carried columns, which need only be gathered. They have the same rows.
struct Input {
  Table keys;
  Table payload;

  size_t rows() const { return keys.rows; }
  Input slice(size_t begin, size_t count) const {
    return {keys.slice(begin, count), payload.slice(begin, count)};
  }
};

// The carried columns of one side's table, each once.
Table carried_from(const Table& table, const JoinRequest& request, Side side);

}  // namespace condjoin
