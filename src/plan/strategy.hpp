#pragma once

#include <optional>
#include <string>
#include <vector>

namespace condjoin {

enum class Strategy { scan, sorted, interval, sweep, tree, swapped };

inline const std::vector<std::string>& strategy_names() {
  static const std::vector<std::string> names{"scan", "sorted", "interval", "sweep", "tree", "swapped"};
  return names;
}

// For tests and benchmarks: every plan in the process uses this strategy wherever it can serve.
void force_strategy(std::optional<Strategy> strategy);
std::optional<Strategy> forced_strategy();

}  // namespace condjoin
