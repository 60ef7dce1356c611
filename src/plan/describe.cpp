#include "plan/describe.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace condjoin {
namespace {

using Lines = std::vector<std::string>;

void add_inner(Lines& lines, std::string heading, const JoinPlan& inner) {
  lines.push_back(std::move(heading));
  for (const std::string& line : describe(inner)) lines.push_back("  " + line);
}

void add_conditions(Lines& lines, std::string_view label, std::vector<std::string> texts) {
  // One condition can give several comparisons.
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  if (!texts.empty()) lines.push_back(fmt::format("{}: {}", label, fmt::join(texts, " and ")));
}

// The cheapest path of each strategy.
std::string prices(std::span<const AccessPath> paths) {
  std::vector<std::string> texts;
  for (const AccessPath& path : paths) {
    if (&*std::ranges::find(paths, path.strategy, &AccessPath::strategy) == &path)
      texts.push_back(fmt::format("{} {:.3g}", name_of(path.strategy), path.cost / 1e6));
  }
  return fmt::format("estimated cost (ms on one thread): {}", fmt::join(texts, ", "));
}

Lines lines_of(const IndexedPlan& plan) {
  const AccessPath& path = plan.path();
  Lines lines{fmt::format("strategy: {}", name_of(path.strategy))};
  if (path.strategy == Strategy::merge) {
    lines.emplace_back(plan.arrangement->order()->ascending
                           ? "order: the right rows ascend as they stand, so they are not sorted"
                           : "order: once sorted, the right rows ascend in every condition");
  }
  std::vector<std::string> groups, one_sided, indexed, tested;
  for (const Comparison& comparison : plan.comparisons) {
    if (comparison.only_side) one_sided.push_back(comparison.text);
    if (is_group_key(comparison)) groups.push_back(comparison.text);
  }
  const bool indexes_all = path.strategy == Strategy::sweep || path.strategy == Strategy::merge;
  const std::span<const Dimension> dimensions = plan.boxes->dimensions();
  for (size_t d = 0; d < dimensions.size(); ++d)
    (indexes_all || std::ranges::count(path.dimensions, d) > 0 ? indexed : tested)
        .push_back(dimensions[d].text);
  add_conditions(lines, "groups", groups);
  add_conditions(lines, "indexed", indexed);
  add_conditions(lines, "tested as keys", tested);
  add_conditions(lines, "one-sided", one_sided);
  if (!dimensions.empty()) lines.push_back(fmt::format("keys: {}-bit", plan.keys->wide ? 64 : 32));
  lines.push_back(prices(plan.paths));
  return lines;
}

Lines lines_of(const SwappedPlan& plan) {
  Lines lines{"strategy: swapped"};
  const std::string probing =
      plan.right_rows ? fmt::format("the {} right rows with a group", with_commas(plan.right_rows->size()))
                      : "the right rows";
  add_inner(lines, fmt::format("the left side is indexed, and {} probe it:", probing), *plan.inner);
  return lines;
}

Lines lines_of(const NearestPlan& plan) {
  Lines lines;
  add_inner(lines, "the nearest at or below:", *plan.below);
  add_inner(lines, "the nearest above:", *plan.above);
  return lines;
}

Lines lines_of(const EndFirstPlan& plan) {
  Lines lines;
  add_inner(
      lines,
      fmt::format("most rows find their match among the {} {} right rows:",
                  plan.first_right_row == 0 ? "first" : "last", with_commas(plan.at_end->inputs.right.rows)),
      *plan.at_end);
  lines.emplace_back("the rows left over are then planned against all right rows");
  return lines;
}

Lines lines_of(const ResidualPlan& plan) {
  Lines lines = describe(*plan.candidates);
  lines.push_back("tested on each pair: " + Expr::all_of(plan.residual).text());
  lines.emplace_back("cost follows the pairs that are tested, and so do the estimates");
  return lines;
}

// The strategy whose index it uses, and what it does there.
std::pair<Strategy, std::string_view> summary_of(PickPlan::Way way) {
  switch (way) {
    case PickPlan::Way::run_ends:
      return {Strategy::sorted, "read from one end of each run"};
    case PickPlan::Way::neighbours:
      return {Strategy::sorted, "the neighbours of each left value"};
    case PickPlan::Way::draws_from_runs:
      return {Strategy::sorted, "drawn at random from each run"};
    case PickPlan::Way::draws_from_tree:
      return {Strategy::tree, "drawn at random from the nodes in each box"};
    default:
      return {Strategy::tree, "a best-first search"};
  }
}

Lines lines_of(const PickPlan& plan) {
  if (plan.way == PickPlan::Way::visits) {
    Lines lines = describe(*plan.pairs);
    lines.emplace_back(plan.most_visits ? "picks: the matches are few, so each is ranked as it is found"
                                        : "picks: every match is ranked, so cost follows the pairs");
    return lines;
  }
  const auto [strategy, summary] = summary_of(plan.way);
  Lines lines{fmt::format("strategy: {}", name_of(strategy))}, groups, one_sided, indexed;
  for (const Comparison& comparison : plan.conditions.comparisons)
    (comparison.only_side       ? one_sided
     : is_group_key(comparison) ? groups
                                : indexed)
        .push_back(comparison.text);
  add_conditions(lines, "groups", groups);
  add_conditions(lines, "indexed", indexed);
  add_conditions(lines, "one-sided", one_sided);
  if (!plan.conditions.residual.empty())
    lines.push_back("tested on each pair that could be picked: " +
                    Expr::all_of(plan.conditions.residual).text());
  lines.push_back(fmt::format("picks: {}", summary));
  return lines;
}

Lines lines_of(const UnionPlan& plan) {
  Lines lines{"strategy: union"};
  for (const JoinPlanPtr& branch : plan.branches)
    add_inner(lines, fmt::format("where {}:", Expr::all_of(branch->inputs.conditions.on).text()), *branch);
  lines.emplace_back(plan.branches[0]->need.wants_one()
                         ? "each branch picks a match, and the best is kept"
                         : "cost follows the pairs of the branches, which are merged");
  return lines;
}

}  // namespace

std::vector<std::string> describe(const JoinPlan& plan) {
  return std::visit([](const auto& method) { return lines_of(method); }, plan.method);
}

}  // namespace condjoin
