// The text of `explain`.
#pragma once

#include "exec/join_operator.hpp"

namespace condjoin {

// The plan that join.run(left) follows. If `analyze`, it is run and measured.
std::string explain(const JoinOperator& join, const Input& left, bool analyze);

}  // namespace condjoin
