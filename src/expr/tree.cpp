#include "expr/tree.hpp"

#include <algorithm>
#include <variant>

#include "base/error.hpp"

namespace condjoin {
namespace {

// Trees are walked by recursion. A node that `between` repeats counts as often as a walk meets it.
constexpr size_t kMaxDepth = 200;
constexpr size_t kMaxNodes = 20'000;

struct Operator {
  Op op;
  std::string_view name;
  Op mirrored, negated;
};

constexpr Operator kOperators[] = {{Op::eq, "==", Op::eq, Op::ne}, {Op::ne, "!=", Op::ne, Op::eq},
                                   {Op::lt, "<", Op::gt, Op::ge},  {Op::le, "<=", Op::ge, Op::gt},
                                   {Op::gt, ">", Op::lt, Op::le},  {Op::ge, ">=", Op::le, Op::lt}};

const Operator& record_of(Op op) { return *std::ranges::find(kOperators, op, &Operator::op); }

void collect_parts(const Expr& expr, std::string_view connective, std::vector<Expr>& parts) {
  if (!expr.is_call(connective)) return parts.push_back(expr);
  for (const Expr& argument : expr.arguments()) collect_parts(argument, connective, parts);
}

Expr connect(std::span<const Expr> parts, std::string_view connective, bool if_none) {
  std::vector<Expr> flat;
  for (const Expr& part : parts) collect_parts(part, connective, flat);
  if (flat.empty()) return Expr::boolean(if_none);
  return flat.size() == 1 ? flat[0] : Expr::call(connective, std::move(flat));
}

}  // namespace

Op mirrored(Op op) { return record_of(op).mirrored; }
Op negated(Op op) { return record_of(op).negated; }
std::string_view operator_name(Op op) { return record_of(op).name; }

std::optional<Op> parse_operator(std::string_view text) {
  if (text == "=") return Op::eq;
  if (text == "<>") return Op::ne;
  const auto* found = std::ranges::find(kOperators, text, &Operator::name);
  return found == std::end(kOperators) ? std::nullopt : std::optional(found->op);
}

struct Expr::Node {
  std::variant<std::monostate, ColumnRef, Literal, Parameter> leaf;  // empty for a call
  std::string name;
  std::vector<Expr> arguments;
  bool reads_left = false, reads_right = false;
  size_t depth = 1, nodes = 1;
};

Expr Expr::column(Side side, std::string name) {
  return Expr(std::make_shared<Node>(Node{.leaf = ColumnRef{side, std::move(name)},
                                          .reads_left = side == Side::left,
                                          .reads_right = side == Side::right}));
}

Expr Expr::literal(Literal value) { return Expr(std::make_shared<Node>(Node{.leaf = std::move(value)})); }

Expr Expr::integer(int64_t value) {
  const bool negative = value < 0;
  return literal({Literal::Form::integer, std::to_string(value).substr(negative ? 1 : 0), negative});
}

Expr Expr::boolean(bool value) { return literal({Literal::Form::boolean, value ? "1" : "0"}); }

Expr Expr::parameter(std::string name, Parameter value) {
  return Expr(std::make_shared<Node>(Node{.leaf = std::move(value), .name = std::move(name)}));
}

Expr Expr::call(std::string_view name, std::vector<Expr> arguments) {
  Node node{.name = std::string(name), .arguments = std::move(arguments)};
  for (const Expr& argument : node.arguments) {
    node.reads_left |= argument.node_->reads_left;
    node.reads_right |= argument.node_->reads_right;
    node.depth = std::max(node.depth, argument.node_->depth + 1);
    node.nodes += argument.node_->nodes;
  }
  if (node.depth > kMaxDepth || node.nodes > kMaxNodes) {
    fail(ErrorKind::value, "limit-exceeded",
         "An expression can have {} parts, at most {} inside one another. Compute some as a column first.",
         with_commas(kMaxNodes), kMaxDepth);
  }
  return Expr(std::make_shared<Node>(std::move(node)));
}

Expr Expr::compare(Expr a, Op op, Expr b) { return call(operator_name(op), {std::move(a), std::move(b)}); }
Expr Expr::all_of(std::span<const Expr> parts) { return connect(parts, syntax::kAnd, true); }
Expr Expr::any_of(std::span<const Expr> parts) { return connect(parts, syntax::kOr, false); }

const ColumnRef* Expr::as_column() const { return std::get_if<ColumnRef>(&node_->leaf); }
const Literal* Expr::as_literal() const { return std::get_if<Literal>(&node_->leaf); }
const Parameter* Expr::as_parameter() const { return std::get_if<Parameter>(&node_->leaf); }
bool Expr::is_call() const { return std::holds_alternative<std::monostate>(node_->leaf); }
const std::string& Expr::name() const { return node_->name; }
const std::vector<Expr>& Expr::arguments() const { return node_->arguments; }
std::optional<Op> Expr::comparison() const { return is_call() ? parse_operator(name()) : std::nullopt; }
bool Expr::reads(Side side) const { return side == Side::left ? node_->reads_left : node_->reads_right; }

std::vector<std::string> Expr::columns(Side side) const {
  std::vector<std::string> names;
  walk([&](const Expr& node) {
    const ColumnRef* column = node.as_column();
    if (column && column->side == side) names.push_back(column->name);
  });
  return names;
}

std::vector<Expr> Expr::conjuncts() const {
  std::vector<Expr> parts;
  collect_parts(*this, syntax::kAnd, parts);
  return parts;
}

std::vector<Expr> Expr::disjuncts() const {
  std::vector<Expr> parts;
  collect_parts(*this, syntax::kOr, parts);
  return parts;
}

void Expr::walk(const std::function<void(const Expr&)>& visit) const {
  visit(*this);
  for (const Expr& argument : arguments()) argument.walk(visit);
}

Expr Expr::rewritten(const std::function<std::optional<Expr>(const Expr&)>& replacement) const {
  if (std::optional<Expr> replaced = replacement(*this)) return std::move(*replaced);
  if (!is_call()) return *this;
  std::vector<Expr> parts;
  parts.reserve(arguments().size());
  for (const Expr& argument : arguments()) parts.push_back(argument.rewritten(replacement));
  return call(name(), std::move(parts));
}

Expr Expr::with_columns(const std::function<ColumnRef(const ColumnRef&)>& rename) const {
  return rewritten([&](const Expr& node) -> std::optional<Expr> {
    if (!node.as_column()) return std::nullopt;
    ColumnRef renamed = rename(*node.as_column());
    return column(renamed.side, std::move(renamed.name));
  });
}

Expr Expr::swapped() const {
  return with_columns([](const ColumnRef& column) { return ColumnRef{opposite(column.side), column.name}; });
}

std::optional<IntervalExpr> as_interval(const Expr& expr) {
  if (expr.arguments().size() != 2) return std::nullopt;
  if (expr.is_call(syntax::kTuple)) return IntervalExpr{expr[0], expr[1], false, false};
  if (expr.is_call(syntax::kClosed)) return IntervalExpr{expr[0], expr[1], true, true};
  if (expr.is_call(syntax::kClosedOpen)) return IntervalExpr{expr[0], expr[1], true, false};
  if (expr.is_call(syntax::kOpenClosed)) return IntervalExpr{expr[0], expr[1], false, true};
  return std::nullopt;
}

Expr lies_in(const Expr& value, const IntervalExpr& interval) {
  return Expr::call(syntax::kAnd,
                    {Expr::compare(value, interval.start_counts ? Op::ge : Op::gt, interval.start),
                     Expr::compare(value, interval.end_counts ? Op::le : Op::lt, interval.end)});
}

Expr intervals_overlap(const IntervalExpr& first, const IntervalExpr& second) {
  const auto starts_before_end = [](const IntervalExpr& a, const IntervalExpr& b) {
    return Expr::compare(a.start, a.start_counts && b.end_counts ? Op::le : Op::lt, b.end);
  };
  return Expr::call(syntax::kAnd, {starts_before_end(first, second), starts_before_end(second, first)});
}

}  // namespace condjoin
