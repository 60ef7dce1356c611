// The ways to find a left row's matches. docs/how-it-works.md says where each wins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/context.hpp"

namespace condjoin {

enum class Strategy { scan, merge, sorted, interval, sweep, tree, swapped, ordered };

std::string_view name_of(Strategy strategy);
std::vector<std::string> strategy_names();
// The one that the context forces, for tests and benchmarks. Throws `option-invalid` for an unknown name.
std::optional<Strategy> forced_strategy(const Context& context);

}  // namespace condjoin
