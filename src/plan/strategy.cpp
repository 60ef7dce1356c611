#include "plan/strategy.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace condjoin {
namespace {

using NamedStrategy = std::pair<std::string_view, Strategy>;
constexpr NamedStrategy kStrategies[] = {{"scan", Strategy::scan},       {"merge", Strategy::merge},
                                         {"sorted", Strategy::sorted},   {"interval", Strategy::interval},
                                         {"sweep", Strategy::sweep},     {"tree", Strategy::tree},
                                         {"swapped", Strategy::swapped}, {"ordered", Strategy::ordered}};

}  // namespace

std::string_view name_of(Strategy strategy) {
  return std::ranges::find(kStrategies, strategy, &NamedStrategy::second)->first;
}

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  for (const auto& [name, strategy] : kStrategies) names.emplace_back(name);
  return names;
}

std::optional<Strategy> forced_strategy(const Context& context) {
  if (context.forced_strategy.empty()) return std::nullopt;
  return kStrategies[choose_option("strategy", context.forced_strategy, strategy_names())].second;
}

}  // namespace condjoin
