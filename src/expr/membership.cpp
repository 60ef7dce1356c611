#include "expr/membership.hpp"

namespace condjoin {

Membership select_members(const Column& column, const KeySet& keys, bool anti) {
  RowMask rows = keys.members_in(column);
  ListAudit audit(keys, false);
  audit.observe(column, rows);
  if (anti) {
    for (size_t word = 0; word < rows.size(); ++word) rows[word] ^= low_bits(column.size() - word * 64);
  }
  return {std::move(rows), audit.report().warning};
}

}  // namespace condjoin
