// Decides what one group of columns that are compared with each other is read as.
#pragma once

#include "expr/list_audit.hpp"
#include "jobs/key_formats.hpp"
#include "jobs/sources.hpp"

namespace condjoin {

class KeyGroup {
 public:
  // `right` is the whole right side of a join, if there is one.
  KeyGroup(const Sources& sources, std::vector<Key> keys, Company company, bool nulls_equal,
           const Table& right);

  // The columns that `decide` needs profiles of. All groups' are surveyed together, to save passes.
  std::vector<Column> columns_to_survey() const;
  // Sets each key's format. Throws `cell-ambiguous`.
  void decide();

  const std::vector<Key>& keys() const { return keys_; }
  const std::optional<Warning>& warning() const { return warning_; }

 private:
  bool wants_parsing() const;
  bool needs_profile(const Key& key) const;
  std::optional<CellKind> own_kind(const Key& key) const;
  std::optional<CellKind> common_kind() const;
  void choose_format_of(Key& key, std::optional<CellKind> common) const;
  void check_order_as_text();

  const Sources& sources_;
  std::vector<Key> keys_;
  Company company_;
  Use most_use_;
  Constants constants_;
  bool is_text_;               // by a type that was asked for, or by a string that it is compared with
  bool missing_words_matter_;  // whether NA as a word would give other rows than NA as a null
  std::optional<Warning> warning_;
};

}  // namespace condjoin
