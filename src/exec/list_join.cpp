#include "exec/list_join.hpp"

#include "base/trace.hpp"
#include "expr/key_set.hpp"
#include "plan/sorted_equality.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeastLeftRows = size_t{1} << 16;

}  // namespace

std::optional<ListJoin> as_list_join(const JoinOperator& join, const Table& left) {
  const JoinRequest& request = join.request();
  if (!request.selects_left_rows() || left.rows < std::max(kLeastLeftRows, join.right().rows()) ||
      join.reuses_right() || request.keep.may_drop_every_match() || request.keep.ranks_by_value() ||
      request.allows_one_match(Side::left) || request.allows_one_match(Side::right) ||
      !join.context().forced_strategy.empty())
    return std::nullopt;
  const std::optional<EqualColumns> equal = only_equality(request.conditions, left, join.right().keys);
  if (!equal) return std::nullopt;
  return ListJoin{equal->left, equal->right, request.how == How::anti};
}

Picks ListJoin::run() const {
  const Phase phase("probe");
  const RowMask members = KeySet(listed).members_in(cells);
  Picks picks(cells.size());
  parallel_blocks(picks.size(), [&](size_t begin, size_t count) {
    std::fill_n(&picks[begin], count, kNoRow);
    for (size_t at = begin; at < begin + count; at += 64) {
      const uint64_t kept = (anti ? ~members[at / 64] : members[at / 64]) & low_bits(begin + count - at);
      for_each_bit(kept, [&](uint32_t bit) { picks[at + bit] = 0; });
    }
  });
  return picks;
}

}  // namespace condjoin
