#include "jobs/parse_join.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "jobs/parse_source.hpp"

namespace condjoin {
namespace {

using Form = YamlNode::Form;

bool is_comparison_triple(const YamlNode& node) {
  return node.items.size() == 3 && std::ranges::all_of(node.items, &YamlNode::is_scalar) &&
         parse_operator(node.items[2]->text);
}

void parse_condition(ConfigReader& config, const YamlNode& node, JoinSpec& join) {
  if (is_comparison_triple(node)) {
    join.conditions.on.push_back(
        compare_columns(node.items[0]->text, node.items[1]->text, node.items[2]->text));
    join.on.push_back(join.conditions.on.back().text());
  } else if (const auto text = config.as_text(node, "A condition")) {
    config.attempt(node.line, [&] { parse_conditions(*text, join.conditions); });
    join.on.push_back(*text);
  }
}

void parse_matching(ConfigReader& config, const YamlNode& map, JoinSpec& join) {
  const YamlNode *on = map.find("on"), *by = map.find("by");
  if (by && by->form == Form::map) {
    for (const YamlNode::Member& pair : by->members) {
      join.conditions.by.emplace_back(pair.key, config.as_text(*pair.value, "A column of by").value_or(""));
    }
  } else if (const auto names = config.names(map, "by")) {
    for (const std::string& name : *names) join.conditions.by.emplace_back(name, name);
  }
  if (on && on->form == Form::list && !is_comparison_triple(*on)) {
    for (const YamlNodePtr& condition : on->items) parse_condition(config, *condition, join);
  } else if (on) {
    parse_condition(config, *on, join);
  }
  if (join.on.empty() && join.conditions.by.empty()) {
    config.report(map.line, "config-key-missing",
                  "A join needs conditions: give `on` (--on), `by` (--by) or both.");
  }
  join.conditions.nulls_equal = config.flag(map, "nulls_equal").value_or(false);
}

// count, sum(amount), sum(r.amount) or [amount, sum].
Aggregate parse_one_aggregate(const std::string& name, const YamlNode& node) {
  if (node.items.size() == 2) return parse_aggregate(name, node.items[1]->text, node.items[0]->text);
  return parse_aggregate(name, node.text);
}

void parse_aggregation(ConfigReader& config, const YamlNode& map, const YamlNode& aggregates,
                       JoinSpec& join) {
  config.expect_map(map, "A join with aggs",
                    {"with", "on", "by", "aggs", "how", "columns", "types", "nulls_equal", "threads"});
  if (aggregates.members.empty())
    config.report_wrong(aggregates, "aggs", "a map such as {n: count, spend: sum(amount)}");
  for (const YamlNode::Member& member : aggregates.members) {
    config.attempt(member.line,
                   [&] { join.aggregates.push_back(parse_one_aggregate(member.key, *member.value)); });
  }
  join.options.how = config.choice(map, "how", {"left", "inner"}) == 1 ? How::inner : How::left;
  join.left_columns = config.names(map, "columns");
}

void parse_options(ConfigReader& config, const YamlNode& map, JoinSpec& join) {
  config.expect_map(
      map, "A join",
      {"with", "on", "by", "how", "keep", "left_columns", "right_columns", "suffix", "indicator", "positions",
       "validate", "max_rows", "aggs", "types", "nulls_equal", "threads"});
  JoinOptions& options = join.options;
  const auto parse = [&](std::string_view key, auto parser, auto& into) {
    if (const auto text = config.text(map, key))
      config.attempt(map.find(key)->line, [&] { into = parser(*text); });
  };
  parse("how", parse_how, options.how);
  parse("keep", parse_keep, options.keep);
  parse("validate", parse_validate, options.validate);
  options.suffix = config.text(map, "suffix").value_or(options.suffix);
  options.indicator = config.flag(map, "indicator").value_or(false);
  options.positions = config.flag(map, "positions").value_or(false);
  options.max_rows = config.count(map, "max_rows");
  join.left_columns = config.names(map, "left_columns");
  join.right_columns = config.names(map, "right_columns");
}

void check_names(ConfigReader& config, const JoinSpec& join, Side side, const Source& source, size_t line) {
  for (const std::string& name : join.columns(side)) {
    const bool is_letters =
        position_of_letters(name) && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == name.npos;
    if (source.has_names() || is_letters) continue;
    config.report(
        line, "source-has-no-header",
        fmt::format("The join names {}, but {} has no column names. Add header: true to it, or use the "
                    "letters A, B and so on.",
                    quote(name), source.label()));
    return;
  }
}

}  // namespace

void parse_join(ConfigReader& config, const YamlNode& map, Section& section) {
  if (map.form != Form::map)
    return config.report_wrong(map, "A join", "a map, with keys such as with and on");
  JoinSpec join;
  if (const YamlNode* aggregates = map.find("aggs")) {
    parse_aggregation(config, map, *aggregates, join);
  } else {
    parse_options(config, map, join);
  }
  parse_matching(config, map, join);
  parse_types(config, map, section.types);
  join.threads = config.count(map, "threads").value_or(0);
  if (const YamlNode* with = map.find("with")) {
    join.with = parse_selection(config, *with);
    check_names(config, join, Side::right, join.with.source, map.line);
  } else {
    config.report(map.line, "config-key-missing", "A join needs with, the source of its right side.");
  }
  if (section.joins.empty()) check_names(config, join, Side::left, section.source.source, map.line);
  section.joins.push_back(std::move(join));
}

}  // namespace condjoin
