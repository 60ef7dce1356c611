// The error of `validate`, on one machine and on a cluster.
#pragma once

#include <string_view>

#include "expr/tree.hpp"

namespace condjoin {

// Each throws `validation-failed` for a row of `side`. `matches` describes the rows that it matches.
[[noreturn]] void fail_validation(Side side, uint64_t row, uint64_t match_count);
[[noreturn]] void fail_validation(Side side, uint64_t row, std::string_view matches);

}  // namespace condjoin
