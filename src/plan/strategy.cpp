#include "plan/strategy.hpp"

#include "base/name_table.hpp"

namespace condjoin {
namespace {

constexpr Named<Strategy> kStrategies[] = {{"scan", Strategy::scan},       {"merge", Strategy::merge},
                                           {"sorted", Strategy::sorted},   {"interval", Strategy::interval},
                                           {"sweep", Strategy::sweep},     {"tree", Strategy::tree},
                                           {"swapped", Strategy::swapped}, {"ordered", Strategy::ordered}};

}  // namespace

std::string_view name_of(Strategy strategy) { return name_in(kStrategies, strategy); }

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  for (const auto& [name, strategy] : kStrategies) names.emplace_back(name);
  return names;
}

std::optional<Strategy> forced_strategy(const Context& context) {
  if (context.forced_strategy.empty()) return std::nullopt;
  return choose_named("strategy", context.forced_strategy, kStrategies);
}

}  // namespace condjoin
