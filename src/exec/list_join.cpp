#include "exec/list_join.hpp"

#include "base/trace.hpp"
#include "expr/key_set.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeastLeftRows = size_t{1} << 16;

// Whether equal values are those with equal bytes.
bool compares_by_bytes(const Type& type) {
  return !type.labels && (is_integer(type.kind) || type.tick_ns != 0 || type.kind == Kind::string);
}

}  // namespace

std::optional<ListJoin> as_list_join(const JoinOperator& join, const Table& left) {
  const JoinRequest& request = join.request();
  if (!request.selects_left_rows() || left.rows < std::max(kLeastLeftRows, join.right().rows()) ||
      join.reuses_right() || request.keep.may_drop_every_match() || request.keep.ranks_by_value() ||
      request.allows_one_match(Side::left) || request.allows_one_match(Side::right) ||
      request.conditions.nulls_equal || !join.context().forced_strategy.empty())
    return std::nullopt;
  const std::vector<Expr> conditions = request.conditions.all();
  if (conditions.size() != 1 || !equates_columns(conditions[0])) return std::nullopt;
  const auto column_of = [&](Side side, const Table& table) {
    return table.column(conditions[0].columns(side)[0], table_name(side));
  };
  ListJoin list{column_of(Side::left, left), column_of(Side::right, join.right().keys),
                request.how == How::anti};
  const Type& type = list.cells.type();
  return compares_by_bytes(type) && type.same_storage(list.listed.type()) ? std::optional(list)
                                                                          : std::nullopt;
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
