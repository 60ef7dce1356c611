// Expressions as they were written, before any column's type is known.
//
// A tree has four kinds of node: columns, literals, parameters and calls. Operators and the clauses of
// aggregates are calls too, under the names in `syntax`. The parser spells out `between`, chained
// comparisons, `x in [a, b)` and `overlaps` between two written intervals as plain comparisons under `and`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arrow/column.hpp"

namespace condjoin {

enum class Side { left, right };
enum class Op { eq, ne, lt, le, gt, ge };

inline Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }
inline const char* table_name(Side side) { return side == Side::left ? "the left table" : "the right table"; }
inline bool is_ordering(Op op) { return op != Op::eq && op != Op::ne; }
// The operator that says the same with the operands exchanged.
Op mirrored(Op op);
// The operator that is true where this one is false.
Op negated(Op op);
// "==", "<=": the name of the operator's call.
std::string_view operator_name(Op op);
// Also reads `=` and `<>`.
std::optional<Op> parse_operator(std::string_view text);

// The names of the calls that are not written as name(arguments). No function can be given one of them.
namespace syntax {
inline constexpr std::string_view kAnd = "and";  // two or more arguments
inline constexpr std::string_view kOr = "or";    // two or more arguments
inline constexpr std::string_view kNot = "not";
inline constexpr std::string_view kIsNull = "is null";
inline constexpr std::string_view kNotDistinct = "is not distinct from";
inline constexpr std::string_view kIn =
    "in";  // a value, then a tuple, a list, a network or an interval column
inline constexpr std::string_view kLike = "like";
inline constexpr std::string_view kOverlaps = "overlaps";  // only where an interval is a column
inline constexpr std::string_view kAdd = "+";
inline constexpr std::string_view kSubtract = "-";
inline constexpr std::string_view kMultiply = "*";
inline constexpr std::string_view kDivide = "/";
inline constexpr std::string_view kNegate = "unary -";
inline constexpr std::string_view kTuple = "()";  // a list, a point, or an interval without either end
inline constexpr std::string_view kClosed = "[]";
inline constexpr std::string_view kClosedOpen = "[)";
inline constexpr std::string_view kOpenClosed = "(]";
// Around an operand of `!=`: its missing values differ from everything, as NumPy's NaN does. No text says it.
inline constexpr std::string_view kMissingDiffers = "missing differs";

// The clauses of aggregates and rankings, which mean nothing elsewhere.
inline constexpr std::string_view kStar = "all rows";         // count(*) is count(kStar())
inline constexpr std::string_view kDistinct = "distinct of";  // count(distinct x) is count(kDistinct(x))
inline constexpr std::string_view kOrderBy = "order by";  // last(x order by t, u) is last(x, kOrderBy(t, u))
inline constexpr std::string_view kFilter = "filter where";   // f(x) filter (where c) is kFilter(f(x), c)
inline constexpr std::string_view kAscending = "sort asc";    // around an argument, or a key of kOrderBy
inline constexpr std::string_view kDescending = "sort desc";  // likewise
}  // namespace syntax

struct ColumnRef {
  Side side;
  std::string name;
};

struct Literal {
  enum class Form { null, boolean, integer, fraction, duration, text, infinity };
  Form form = Form::integer;
  std::string text;  // the digits without sign or unit, or the string; true and false are 1 and 0
  bool negative = false;
  std::string unit;  // of a duration, in lower case: "min", "mo"
};

class KeySet;

// What `$name` stands for: exactly one of these.
struct Parameter {
  std::optional<Column> value;  // one row
  std::shared_ptr<const KeySet> list;
  std::optional<Literal> literal;  // typed by what it meets, as if it had been written
};
using Parameters = std::map<std::string, Parameter, std::less<>>;

// An immutable tree. Copies share their nodes.
class Expr {
 public:
  static Expr column(Side side, std::string name);
  static Expr literal(Literal value);
  static Expr integer(int64_t value);
  static Expr boolean(bool value);
  static Expr parameter(std::string name, Parameter value);
  // Throws `limit-exceeded` if the tree would be too deep or too large to walk.
  static Expr call(std::string_view name, std::vector<Expr> arguments);
  static Expr compare(Expr a, Op op, Expr b);
  // The parts under one `and` or `or`. No parts give true and false, and one part gives itself.
  static Expr all_of(std::span<const Expr> parts);
  static Expr any_of(std::span<const Expr> parts);

  // Each is null for another kind of node.
  const ColumnRef* as_column() const;
  const Literal* as_literal() const;
  const Parameter* as_parameter() const;

  bool is_call() const;
  bool is_call(std::string_view name) const { return is_call() && this->name() == name; }
  // Of a call, in lower case, or of a parameter.
  const std::string& name() const;
  // Empty unless this is a call.
  const std::vector<Expr>& arguments() const;
  const Expr& operator[](size_t argument) const { return arguments()[argument]; }
  // The operator, if this is a comparison.
  std::optional<Op> comparison() const;

  // Whether a column of that side is anywhere in the tree.
  bool reads(Side side) const;
  bool reads_both() const { return reads(Side::left) && reads(Side::right); }
  bool is_constant() const { return !reads(Side::left) && !reads(Side::right); }
  // The names of one side's columns, in the order written. Names may repeat.
  std::vector<std::string> columns(Side side) const;

  // The parts of an `and` or an `or`, however it is nested, or else this tree alone.
  std::vector<Expr> conjuncts() const;
  std::vector<Expr> disjuncts() const;

  // Calls visit(node) for each node, parents first.
  void walk(const std::function<void(const Expr&)>& visit) const;
  // Replaces each node for which `replacement` gives a tree, and looks inside the others.
  Expr rewritten(const std::function<std::optional<Expr>(const Expr&)>& replacement) const;
  Expr with_columns(const std::function<ColumnRef(const ColumnRef&)>& rename) const;
  // With left and right exchanged.
  Expr swapped() const;

  // Text that parses to this tree. A parameter is shown by its name.
  std::string text() const;
  // Whether both are the very same node, and not merely alike.
  bool is_same_node(const Expr& other) const { return node_ == other.node_; }

 private:
  struct Node;
  explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

// [start, end) and its like.
struct IntervalExpr {
  Expr start, end;
  bool start_counts, end_counts;
};

// Nothing unless `expr` is two values in brackets.
std::optional<IntervalExpr> as_interval(const Expr& expr);
// The comparisons that say that `value` lies in `interval`, and that two intervals overlap.
Expr lies_in(const Expr& value, const IntervalExpr& interval);
Expr intervals_overlap(const IntervalExpr& first, const IntervalExpr& second);

}  // namespace condjoin
