// How expressions use each column: all that key typing needs to know about them.
#pragma once

#include <string>
#include <vector>

#include "expr/tree.hpp"

namespace condjoin {

// What is done with a column's values. The members form a scale, and are compared with < and max:
// each asks more of the values than the one before.
enum class Use {
  carried,   // counted or picked, so only whether each is missing matters
  equated,   // a whole condition says that it equals a column of the other side
  tested,    // under any other test of equality, or for null
  ordered,   // under < or min, say
  computed,  // arithmetic is done on it, and the result is compared
  summed,    // arithmetic is done on it, and the result is written
};

// What stands beside some columns in their comparisons.
struct Company {
  std::vector<std::string> strings;  // the quoted constants
  bool has_text_function = false;
  bool has_duration = false;       // a constant such as 30d
  bool has_date_function = false;  // takes one of the columns, as year() does
};

// Columns that are compared with each other, directly or through others, form a group.
class ColumnUses {
 public:
  struct Used {
    ColumnRef column;
    Use use;
    size_t group;  // a position in `company`
  };

  void add_condition(const Expr& condition);
  // The columns of `value` join one group.
  void add_value(const Expr& value, Use use);

  std::vector<Used> columns;  // each once
  std::vector<Company> company;
  // The columns that text functions take. They see cells as written, so this is no use of the values.
  std::vector<ColumnRef> written;

 private:
  size_t new_group();
  void add_to_group(const Expr& value, Use use, size_t group);
  void add_column(const ColumnRef& column, Use use, size_t group);
  size_t current(size_t group) const;

  std::vector<size_t> merged_into_;  // by group; its own number while it stands alone
};

// Whether a node is a call that takes text, such as lower() or `like`.
bool is_text_function(const Expr& node);

}  // namespace condjoin
