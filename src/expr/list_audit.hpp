// Finds out which identifiers of a list a table holds, for reports and for the warning that none matched.
#pragma once

#include <optional>

#include "condjoin/error.hpp"
#include "expr/key_set.hpp"

namespace condjoin {

// What one list has met, over all batches so far.
struct ListReport {
  size_t entry = 0;  // its position among the entries
  size_t identifiers = 0;
  size_t never_seen = 0;
  std::vector<std::string> first_never_seen;  // a few, in the list's order
  std::optional<Warning> warning;             // membership-no-match
};

// Follows a list through the batches of a table. It reads only matched cells, and a sample until one matches.
class ListAudit {
 public:
  // Only a list of strings can count its identifiers. Otherwise the report has just the warning.
  ListAudit(const KeySet& keys, bool counts_identifiers);

  void observe(const Column& column, const RowMask& matched);
  ListReport report() const;

 private:
  void mark_seen(const Column& cells);

  const KeySet* keys_;
  bool any_match_ = false;
  size_t rows_ = 0;
  std::string column_name_;
  std::vector<std::string> sample_;
  std::vector<uint8_t> seen_;
};

}  // namespace condjoin
