// An entry: one row filter in Tablassert's form, as it was typed in Python or in a job file, and its checks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "condjoin/error.hpp"
#include "expr/tree.hpp"

namespace condjoin {

// A scalar in its original spelling. The number 5e-8 is {"5e-8", false}, and the string "3" is {"3", true}.
struct Spelled {
  std::string text;
  bool is_string = true;
};

enum class EntryOp { eq, ne, lt, le, gt, ge, join, antijoin };

struct Entry {
  // `other` is a map, or anything else that no comparison takes. `file` stands for comparator_file.
  enum class Shape { missing, scalar, list, file, other };

  std::optional<std::string> column;  // spreadsheet letters
  std::optional<std::string> name;    // a header name
  std::string comparison = "ne";
  Shape shape = Shape::missing;
  std::vector<Spelled> comparator;  // one for a scalar, the members for a list
  bool regex = false;
  // For Shape::file: the list, which the caller reads and sets before a RowFilter is built.
  std::shared_ptr<const KeySet> keys;
};

// Everything that is wrong with an entry, found without reading data. A list file that turns out to be
// empty is reported once `keys` is set.
std::vector<Error> check_entry(const Entry& entry);

// The comparison of an entry that check_entry accepts.
EntryOp comparison_of(const Entry& entry);

// The operator of lt, le, gt or ge, and nothing for the others.
std::optional<Op> ordering_of(EntryOp comparison);
inline bool is_ordering(EntryOp comparison) { return ordering_of(comparison).has_value(); }
inline bool is_membership(EntryOp comparison) {
  return comparison == EntryOp::join || comparison == EntryOp::antijoin;
}

// The comparator, or the members of its list, as a string column.
Column comparator_texts(const Entry& entry);

// The position among `names` of the column of an entry that check_entry accepts.
size_t find_entry_column(const Entry& entry, const std::vector<std::string>& names);

}  // namespace condjoin
