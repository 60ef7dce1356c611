#include "jobs/parse_join.hpp"

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "jobs/job_parameters.hpp"
#include "jobs/parse_source.hpp"
#include "plan/option_table.hpp"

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

  } else if (const auto text = config.as_text(node, "A condition")) {
    config.attempt(node.line, [&] { parse_conditions(*text, join.conditions); });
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
  join.conditions.nulls_equal = config.flag(map, "nulls_equal").value_or(false);
}

void require_conditions(ConfigReader& config, const YamlNode& map, const JoinSpec& join) {
  const YamlNode* on = map.find("on");
  const bool has_on = on && (on->form != Form::list || !on->items.empty());
  if (has_on || !join.conditions.by.empty() || join.keep.ranks_both_sides()) return;
  config.report(map.line, "config-key-missing",
                "A join needs conditions: give `on` (--on), `by` (--by) or both.");
}

// An aggregate as text, or [amount, sum].
Aggregate parse_one_aggregate(const std::string& name, const YamlNode& node, const Parameters& parameters) {
  if (node.items.size() == 2) return parse_aggregate(name, node.items[1]->text, node.items[0]->text);
  return parse_aggregate_text(name, node.text, parameters);
}

void parse_aggregation(ConfigReader& config, const YamlNode& map, const YamlNode& aggregates,
                       JoinSpec& join) {
  config.expect_map(map, "A join with aggs",
                    {"with", "on", "by", "aggs", "how", "columns", "types", "nulls_equal", "threads"});
  if (aggregates.members.empty())
    config.report_wrong(aggregates, "aggs", "a map such as {n: count, spend: sum(amount)}");
  for (const YamlNode::Member& member : aggregates.members) {
    config.attempt(member.line, [&] {
      join.aggregates.push_back(parse_one_aggregate(member.key, *member.value, join.conditions.parameters));
    });
  }
  constexpr Named<How> kHows[] = {{"left", How::left}, {"inner", How::inner}};
  join.options.how = config.choice(map.find("how"), "how", kHows).value_or(How::left);
  join.options.left_columns = ColumnSelection(config.names(map, "columns"));
}

void read_option(ConfigReader& config, const YamlNode& map, std::string_view key, bool& into) {
  into = config.flag(map, key).value_or(into);
}

void read_option(ConfigReader& config, const YamlNode& map, std::string_view key,
                 std::optional<uint64_t>& into) {
  into = config.count(map, key);
}

void read_option(ConfigReader& config, const YamlNode& map, std::string_view key, std::string& into) {
  into = config.text(map, key).value_or(into);
}

void read_option(ConfigReader& config, const YamlNode& map, std::string_view key, NamedTexts& into) {
  const YamlNode* given = map.find(key);
  if (!given) return;
  if (given->form != Form::map) return config.report_wrong(*given, key, "a map such as {days: l.t - r.t}");
  for (const YamlNode::Member& member : given->members) {
    if (const auto text = config.as_text(*member.value, fmt::format("A value of {}", key)))
      into.emplace_back(member.key, *text);
  }
}

void read_option(ConfigReader& config, const YamlNode& map, std::string_view key, ColumnSelection& into) {
  if (const YamlNode* given = map.find(key); given && given->form == Form::map) {
    NamedTexts renamed;
    read_option(config, map, key, renamed);
    into = ColumnSelection(renamed);
  } else {
    into = ColumnSelection(config.names(map, key));
  }
}

void parse_options(ConfigReader& config, const YamlNode& map, JoinSpec& join) {
  std::vector<std::string_view> keys{"with", "on", "by", "aggs", "types", "nulls_equal", "threads"};
  const std::vector<JoinOption> options = options_of(join.options);
  for (const JoinOption& option : options) keys.push_back(option.name);
  config.expect_map(map, "A join", keys);
  for (const JoinOption& option : options)
    std::visit([&](auto* into) { read_option(config, map, option.name, *into); }, option.value);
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
  join.conditions.parameters = values_of(config.parameters);
  if (const YamlNode* aggregates = map.find("aggs")) {
    parse_aggregation(config, map, *aggregates, join);
  } else {
    parse_options(config, map, join);
  }
  parse_matching(config, map, join);
  // Each text is parsed apart, so that every problem is reported, with its own line.
  const auto parse = [&](std::string_view key, auto parser, const std::string& text, auto& into) {
    config.attempt(map.find(key) ? map.find(key)->line : map.line, [&] { into = parser(text); });
  };
  parse("how", parse_how, join.options.how, join.how);
  const Parameters& parameters = join.conditions.parameters;
  parse(
      "keep", [&](const std::string&) { return read_keep(join.options, parameters); }, join.options.keep,
      join.keep);
  if (!join.options.add.empty())
    config.attempt(map.find("add")->line, [&] { join.added = read_added(join.options, parameters); });
  require_conditions(config, map, join);
  parse("validate", parse_validate, join.options.validate, join.validate);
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
