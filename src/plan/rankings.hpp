// The order in which `keep` prefers the right rows, where that does not depend on the left row.
#pragma once

#include "plan/join_plan.hpp"

namespace condjoin {

// In both, `keep` ranks by position or by right values. Equal keys give equal rankings.
PreparedRight::RankingKey ranking_key(const Table& right, const Keep& keep);
std::shared_ptr<const Ranking> ranking_for(const JoinInputs& inputs, const Keep& keep);

}  // namespace condjoin
