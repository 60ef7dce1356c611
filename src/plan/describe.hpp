// A plan in words, for explain.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// A line for each fact. The plans inside this one are indented.
std::vector<std::string> describe(const JoinPlan& plan);

}  // namespace condjoin
