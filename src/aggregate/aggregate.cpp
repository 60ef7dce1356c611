#include "aggregate/aggregate.hpp"

#include <re2/re2.h>

#include "aggregate/functions.hpp"
#include "base/error.hpp"
#include "expr/parser.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

using namespace syntax;

[[noreturn]] void refuse(std::string_view aggregate, std::string_view why) {
  fail(ErrorKind::value, "option-invalid", "Aggregate '{}' {}", aggregate, why);
}

// Null unless `expr` calls an aggregate function, with or without a filter.
const AggregateFunction* function_of(const Expr& expr) {
  const Expr& call = expr.is_call(kFilter) ? expr[0] : expr;
  return call.is_call() ? find_aggregate_function(call.name()) : nullptr;
}

std::vector<RankedBy> sort_keys(const Expr& order_by) {
  std::vector<RankedBy> keys;
  for (const Expr& key : order_by.arguments()) {
    const bool has_direction = key.is_call(kAscending) || key.is_call(kDescending);
    keys.push_back({has_direction ? key[0] : key, key.is_call(kDescending)});
  }
  return keys;
}

// Sets the values, the constants and the order from what is between the parentheses.
void read_arguments(std::string_view aggregate, std::vector<Expr> arguments, AggregateCall& call) {
  if (!arguments.empty() && arguments.back().is_call(kOrderBy)) {
    if (call.function->use == ArgumentUse::carried) call.order = sort_keys(arguments.back());
    arguments.pop_back();
  }
  const bool counts_matches = arguments.empty() || arguments[0].is_call(kStar);
  if (counts_matches && call.function->name == "count") return;
  const Signature& signature = call.function->signature;
  const auto refuse_form = [&] {
    refuse(aggregate,
           fmt::format("has {}, which needs another form: {}.", call.written.text(), call.function->form()));
  };
  if (counts_matches || arguments.size() < signature.least_arguments ||
      arguments.size() > signature.most_arguments)
    refuse_form();
  if (arguments[0].is_call(kDistinct)) {
    arguments[0] = Expr(arguments[0][0]);
    if (call.function->name == "count") {
      call.function = &count_distinct_function();
    } else {
      call.drops_repeats = true;
    }
  }
  if (signature.values_of) {
    call.values = signature.values_of(arguments);
    if (call.values.empty() || call.drops_repeats) refuse_form();
    return;
  }
  call.values = {arguments[0]};
  call.constants.assign(arguments.begin() + 1, arguments.end());
  if (!std::ranges::all_of(call.constants, &Expr::is_constant)) refuse_form();
}

void read_filter(const Expr& filter, AggregateCall& call) {
  std::vector<Expr> of_right, of_matches;
  for (const Expr& part : filter.conjuncts())
    (part.reads(Side::left) || call.method == Method::by_pairs ? of_matches : of_right).push_back(part);
  if (!of_right.empty()) call.right_filter = Expr::all_of(of_right);
  if (!of_matches.empty()) call.match_filter = Expr::all_of(of_matches);
}

AggregateCall read_call(std::string_view aggregate, const Expr& written) {
  const Expr& function = written.is_call(kFilter) ? written[0] : written;
  written.walk([&](const Expr& node) {
    if (function_of(node) && !node.is_same_node(written) && !node.is_same_node(function))
      refuse(aggregate,
             fmt::format("has {} inside {}. Aggregates cannot be nested.", node.text(), function.name()));
  });
  AggregateCall call{.written = written, .function = function_of(written)};
  read_arguments(aggregate, function.arguments(), call);
  const auto reads_left = [](const Expr& expr) { return expr.reads(Side::left); };
  const bool needs_pairs = call.drops_repeats || std::ranges::any_of(call.values, reads_left) ||
                           std::ranges::any_of(call.order, reads_left, &RankedBy::value);
  call.method = needs_pairs ? Method::by_pairs : call.function->method;
  if (written.is_call(kFilter)) read_filter(written[1], call);
  return call;
}

// A right column outside every call has no one value. Most often a function's name is misspelled.
[[noreturn]] void refuse_loose_column(std::string_view aggregate, const Expr& around) {
  std::string column, function;
  around.walk([&](const Expr& node) {
    if (!node.reads(Side::right) || !column.empty()) return;
    if (node.as_column()) column = node.text();
    if (node.is_call() && std::ranges::all_of(node.name(), is_name_character)) function = node.name();
  });
  refuse(aggregate, fmt::format("reads {} outside any aggregate function.{}", column,
                                suggestion(function, aggregate_function_names())));
}

std::shared_ptr<const Aggregate::Parts> take_apart(std::string_view aggregate, const Expr& expression) {
  Aggregate::Parts parts{expression};
  expression.walk([&](const Expr& node) { parts.has_parameters |= node.as_parameter() != nullptr; });
  const std::vector<std::string> left_columns = expression.columns(Side::left);
  const Expr around = expression.rewritten([&](const Expr& node) -> std::optional<Expr> {
    if (!function_of(node)) return std::nullopt;
    std::string name = node.text();
    while (std::ranges::count(left_columns, name) > 0) name += ' ';
    if (std::ranges::count(parts.call_names, name) == 0) {
      parts.calls.push_back(read_call(aggregate, node));
      parts.call_names.push_back(name);
    }
    return Expr::column(Side::left, name);
  });
  if (around.reads(Side::right)) refuse_loose_column(aggregate, around);
  if (parts.calls.empty()) {
    refuse(aggregate, fmt::format("is {}, which has no aggregate function.{}", expression.text(),
                                  suggestion(expression.is_call() ? expression.name() : "",
                                             aggregate_function_names())));
  }
  if (!function_of(expression)) parts.around = around;
  return std::make_shared<Aggregate::Parts>(std::move(parts));
}

// A name, and what follows it in parentheses, without any `r.` before that.
const RE2& one_call() {
  static const RE2 pattern(R"(\s*(\w+)\s*\(\s*(?:r\.)?(.*\S)\s*\)\s*)");
  return pattern;
}

const RE2& sign_of_expression() {
  static const RE2 pattern(R"((?i)\b[lr]\.|^distinct\b|\border\s+by\b|^[^(]*\)|[-+*/,]$|["'])");
  return pattern;
}

}  // namespace

const ColumnRef* AggregateCall::plain_column() const {
  const ColumnRef* column = values.size() == 1 ? values[0].as_column() : nullptr;
  return column && column->side == Side::right ? column : nullptr;
}

Aggregate::Aggregate(std::string name, const Expr& expression)
    : name(std::move(name)), parts_(take_apart(this->name, expression)) {}

std::vector<std::string> Aggregate::carried_columns() const {
  const AggregateCall& call = parts_->calls[0];
  const bool picks = call.function->use == ArgumentUse::carried || call.function->use == ArgumentUse::ordered;
  if (parts_->around || !picks || call.method != Method::folded || !call.plain_column()) return {};
  return {call.plain_column()->name};
}

std::vector<ExprUse> Aggregate::uses() const {
  std::vector<ExprUse> all;
  for (const AggregateCall& call : parts_->calls) {
    const ArgumentUse own = call.function->use;
    const bool is_verbatim =
        call.method != Method::folded && (own == ArgumentUse::counted || own == ArgumentUse::carried);
    for (const Expr& value : call.values) all.push_back({value, is_verbatim ? ArgumentUse::verbatim : own});
    for (const RankedBy& key : call.order) all.push_back({key.value, ArgumentUse::ordered});
    if (call.written.is_call(kFilter)) all.push_back({call.written[1], ArgumentUse::condition});
  }
  if (!parts_->around) return all;
  const Expr of_values = parts_->around->rewritten([&](const Expr& node) -> std::optional<Expr> {
    const auto name = node.as_column() ? std::ranges::find(parts_->call_names, node.as_column()->name)
                                       : parts_->call_names.end();
    if (name == parts_->call_names.end()) return std::nullopt;
    const AggregateCall& call = parts_->calls[name - parts_->call_names.begin()];
    return call.function->use == ArgumentUse::counted ? Expr::integer(1) : call.values[0];
  });
  all.push_back({of_values, ArgumentUse::counted});
  return all;
}

void Aggregate::prefer_whole_name(const std::function<bool(const std::string&)>& is_right_column) {
  if (!whole_name_ || !is_right_column(*whole_name_)) return;
  rewrite(
      [&](const Expr& call) { return Expr::call(call.name(), {Expr::column(Side::right, *whole_name_)}); });
}

bool Aggregate::can_merge() const {
  const auto is_folded = [](const AggregateCall& call) { return call.method == Method::folded; };
  return !parts_->expression.reads(Side::left) && std::ranges::all_of(parts_->calls, is_folded);
}

void Aggregate::rewrite(const std::function<Expr(const Expr&)>& change) {
  parts_ = take_apart(name, change(parts_->expression));
}

void Aggregate::rename(const std::function<void(Side, std::string&)>& change) {
  rewrite([&](const Expr& expression) {
    return expression.with_columns([&](ColumnRef column) {
      change(column.side, column.name);
      return column;
    });
  });
}

Aggregate parse_aggregate(std::string name, std::string_view function, std::optional<std::string> column) {
  const std::vector<std::string> names = aggregate_function_names();
  const std::string& known =
      names[choose_option(fmt::format("The function of aggregate '{}'", name), function, names)];
  if (!column && known != "count")
    refuse(name, fmt::format("needs a right column to take the {} of.", function));
  const Expr argument = column ? Expr::column(Side::right, std::move(*column)) : Expr::call(kStar, {});
  return {std::move(name), Expr::call(known, {argument})};
}

Aggregate parse_aggregate_text(std::string name, std::string_view text, const Parameters& parameters) {
  std::string function, argument;
  const bool may_name_column = RE2::FullMatch(text, one_call(), &function, &argument) &&
                               find_aggregate_function(lowercase(function)) && argument != "*";
  std::optional<Expr> expression;
  try {
    expression = parse_expression(text, {Side::right, parameters});
  } catch (const Error& error) {
    // sum(unit price) can mean only one thing.
    if (!may_name_column || error.code() != "condition-syntax" ||
        RE2::PartialMatch(argument, sign_of_expression()))
      throw;
    return parse_aggregate(std::move(name), function, argument);
  }
  if (const ColumnRef* word = expression->as_column(); word && text.find('.') == std::string_view::npos)
    return parse_aggregate(std::move(name), word->name, std::nullopt);
  Aggregate aggregate(std::move(name), *expression);
  const bool is_one_call = expression->is_call() && expression->name() == lowercase(function) &&
                           expression->arguments().size() == 1;
  if (may_name_column && is_one_call && !(*expression)[0].as_column()) aggregate.whole_name_ = argument;
  return aggregate;
}

}  // namespace condjoin
