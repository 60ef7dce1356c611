// Which rows pyjanitor looks at, and in what order. Every condition is `l.column op r.column`.
#pragma once

#include "arrow/column.hpp"
#include "base/context.hpp"
#include "expr/condition.hpp"

namespace condjoin::janitor {

// The column that the condition reads on that side.
std::string column_on(const Expr& condition, Side side);

bool has_equality(const Conditions& conditions);

// The rows of one side that miss no value in an equality or an inequality.
Buffer<Row> complete_rows(const Conditions& conditions, Side side, const Table& keys);

// The left rows that match no right row, ascending.
Buffer<Row> rows_without_match(const Conditions& conditions, const Table& left, const Table& right,
                               const Context& context);

// The complete right rows, in the order in which a left row's matches are listed:
// - without equalities, by the column of the first inequality, or of the first `!=` if there is none;
// - with equalities, by that of the first inequality, and then by that of the first one in the other
//   direction, or else of the second;
// - then by position, which runs backwards if there is no equality and the column is in descending order.
Buffer<Row> listing_order(const Conditions& conditions, const Table& right);
// Whether that order is by position alone, whatever the values.
bool lists_by_position(const Conditions& conditions);

}  // namespace condjoin::janitor
