// An aggregate as it was asked for, before any table is known.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "expr/condition.hpp"

namespace condjoin {

struct AggregateFunction;

// What an aggregate needs of a column's values. A job reads a column of text as numbers or times only if it
// must.
enum class ArgumentUse {
  counted,   // only whether each is missing
  carried,   // one of them is the result
  ordered,   // they are compared, and one of them is the result
  computed,  // arithmetic is done on them
};

struct ColumnUse {
  Side side;
  std::string name;
  ArgumentUse use;
};

struct Aggregate {
  std::string name;
  const AggregateFunction* function = nullptr;
  std::optional<std::string> column;  // without one, `count` counts matches

  // Names may repeat in each of these three.
  std::vector<ColumnUse> uses() const;
  std::vector<std::string> columns(Side side) const;
  // The right columns whose own values appear in the result. They are gathered from the right payload.
  std::vector<std::string> carried_columns() const;

  // Calls change(side, name) for each column, which may change the name.
  void rename(const std::function<void(Side, std::string&)>& change);
  // What is computed, in one spelling that parses back to the same: "sum(r.amount)".
  std::string text() const;
};

// Each throws `option-invalid`.
Aggregate parse_aggregate(std::string name, std::string_view function, std::optional<std::string> column);
// "count", "count(*)", "sum(amount)" or "sum(r.amount)".
Aggregate parse_aggregate(std::string name, std::string_view text);

}  // namespace condjoin
