// An aggregate as it was asked for, before any table is known: an expression around calls of aggregate
// functions.
//
//     sum(r.price * r.size) filter (where r.t > l.t - 7d) / sum(r.size)
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "expr/keep.hpp"
#include "expr/tree.hpp"

namespace condjoin {

struct AggregateFunction;

// What an aggregate needs of some values. A job reads a column of text as numbers or times only if it must.
enum class ArgumentUse {
  counted,    // only whether each is missing
  carried,    // they appear in the result as they are, and their order matters
  ordered,    // they are compared, and one of them is the result
  computed,   // arithmetic is done on them
  verbatim,   // they are listed or told apart, so they stay as they are spelled
  condition,  // they are a filter
};

struct ExprUse {
  Expr values;
  ArgumentUse use;
};

// How a call is computed.
enum class Method {
  folded,    // by monoids, which any strategy can feed and a cluster can merge
  ranked,    // from the values in order, which is cheap for a run of the index
  by_pairs,  // from the values of every pair
};

// One call of an aggregate function, with its clauses taken apart.
struct AggregateCall {
  Expr written;
  const AggregateFunction* function;
  // What is read of each match, which for count(*) is nothing, and then the likes of a quantile's fraction.
  std::vector<Expr> values, constants;
  bool drops_repeats = false;
  std::vector<RankedBy> order;
  // The filter in two parts. The first makes values missing, once for each right row. The second drops
  // matches.
  std::optional<Expr> right_filter, match_filter;
  Method method;

  // The right column that is its one value, if that is all it is.
  const ColumnRef* plain_column() const;
};

class Aggregate {
 public:
  // Throws `option-invalid`.
  Aggregate(std::string name, const Expr& expression);

  std::string name;

  struct Parts {
    Expr expression;
    std::vector<AggregateCall> calls;
    // Unless the expression is one call: the rest of it, in which call i is the left column call_names[i].
    std::optional<Expr> around;
    std::vector<std::string> call_names;
    bool has_parameters = false;
  };
  // Copies share them.
  const std::shared_ptr<const Parts>& parts() const { return parts_; }

  // What is computed, in one spelling that parses back to the same: "sum(r.amount)".
  std::string text() const { return parts_->expression.text(); }
  // Names may repeat in these two.
  std::vector<std::string> columns(Side side) const { return parts_->expression.columns(side); }
  // The right column, if any, whose own values are the result. They are gathered from the right payload.
  std::vector<std::string> carried_columns() const;
  // Every expression that is evaluated. Where there is one around the calls, each stands there as one of its
  // values.
  std::vector<ExprUse> uses() const;
  // Whether a cluster can compute it for parts of a left row's matches, and merge the states.
  bool can_merge() const;

  // Replaces the expression by one that computes the same from other columns.
  void rewrite(const std::function<Expr(const Expr&)>& change);
  // Calls change(side, name) for each column, which may change the name.
  void rename(const std::function<void(Side, std::string&)>& change);

  // The argument in sum(p-value) may be one column's name. It is taken for that if the right table has such a
  // column.
  void prefer_whole_name(const std::function<bool(const std::string&)>& is_right_column);

 private:
  friend Aggregate parse_aggregate_text(std::string, std::string_view, const Parameters&);

  std::shared_ptr<const Parts> parts_;
  std::optional<std::string> whole_name_;
};

// A function of one right column or, without one, "count". Throws `option-invalid`.
Aggregate parse_aggregate(std::string name, std::string_view function, std::optional<std::string> column);
// An expression in which a bare name is a right column, or "count". Also throws the parser's errors.
Aggregate parse_aggregate_text(std::string name, std::string_view text, const Parameters& parameters = {});

}  // namespace condjoin
