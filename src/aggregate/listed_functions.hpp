// The functions that need each left row's values side by side. They are only ever started on stretches (see
// stretches.hpp), so their matches are consecutive rows of their arguments, in the order asked for.
#pragma once

#include "aggregate/call.hpp"
#include "expr/tree.hpp"

namespace condjoin {

std::unique_ptr<Result> list(Call& call);
std::unique_ptr<Result> string_agg(Call& call, std::string_view separator);

// The start and the end of what two intervals share, in one type. Both are null if that is nothing.
std::vector<Expr> shared_part(const IntervalExpr& first, const IntervalExpr& second);
// The length of the union of such parts.
std::unique_ptr<Result> covered(Call& call);

}  // namespace condjoin
