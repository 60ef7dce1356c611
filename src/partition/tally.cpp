#include "partition/tally.hpp"

#include "base/error.hpp"

namespace condjoin {

void require_one_match(Side side, std::span<const int64_t> ids, std::span<const uint32_t> counts) {
  if (ids.empty()) return;
  const auto [least, most] = std::ranges::minmax(ids);
  Buffer<uint64_t> totals(most - least + 1, 0);
  for (size_t i = 0; i < ids.size(); ++i) totals[ids[i] - least] += counts[i];
  const uint64_t* found = std::ranges::find_if(totals, [](uint64_t total) { return total > 1; });
  if (found == totals.end()) return;
  const char* other = side == Side::left ? "right" : "left";
  fail(ErrorKind::value, "validation-failed",
       "{} row {} (counted from 0) matches {} {} rows, and validate allows one. Remove the overlap from the "
       "{} table, or drop validate.",
       side == Side::left ? "Left" : "Right", least + (found - totals.begin()), with_commas(*found), other,
       other);
}

}  // namespace condjoin
