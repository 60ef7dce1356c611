#include "partition/shard_validation.hpp"

#include "exec/validation.hpp"

namespace condjoin {

void require_one_match(Side side, std::span<const int64_t> ids, std::span<const uint32_t> counts) {
  if (ids.empty()) return;
  const auto [least, most] = std::ranges::minmax(ids);
  Buffer<uint64_t> totals(most - least + 1, 0);
  for (size_t i = 0; i < ids.size(); ++i) totals[ids[i] - least] += counts[i];
  const uint64_t* found = std::ranges::find_if(totals, [](uint64_t total) { return total > 1; });
  if (found != totals.end()) fail_validation(side, least + (found - totals.begin()), *found);
}

}  // namespace condjoin
