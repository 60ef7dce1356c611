// Text keys match exactly. This looks for the rows that a user probably expected to match all the same, and
// gives one warning of each sort.
#pragma once

#include <unordered_map>

#include "expr/list_audit.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {

// Finds keys that are the same number, date or address in two spellings: 5 and 5.0.
class SpellingWatch {
 public:
  explicit SpellingWatch(const Column& right);
  // `keys-matched-as-text`, if a cell of `left` has such a twin.
  std::optional<Warning> check(const Column& left) const;

 private:
  // For each value on the right, its one spelling, or nothing if it has several.
  std::unordered_map<std::string, std::string> spellings_;
};

// Finds left keys that have no match, and would have one but for letter case, the spaces around them, or
// the other slips that fold_text removes. Most keys have no such spaces and only one case, which a scan
// shows. Only the others cost hash lookups.
class NearMatchWatch {
 public:
  explicit NearMatchWatch(Column right);
  // `keys-nearly-match`, if a cell of `left` is one.
  std::optional<Warning> check(const Column& left);

 private:
  // What the cells of a column have. Any byte outside ASCII counts as both cases.
  struct Traits {
    bool has_trimmings = false;  // spaces around it, or a full stop after it
    bool has_upper = false;
    bool has_lower = false;

    void add_cell(std::string_view cell);
    void merge(const Traits& later);
  };

  Column right_;
  Traits right_traits_;
  // Built when first needed.
  std::optional<TextTable> exact_, folded_;
  std::vector<uint32_t> folded_ids_;  // by right row
};

}  // namespace condjoin
