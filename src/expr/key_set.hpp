#pragma once

#include <map>
#include <mutex>

#include "expr/cell_test.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {

struct PreparedRight;

// A list of identifiers. What is built for a column type is kept, and filters and threads can share it.
class KeySet {
 public:
  // Strings match a cell's text form, and values of other types match by value. Nulls are left out.
  explicit KeySet(const Column& values);

  const Column& values() const { return values_; }
  bool is_text() const { return values_.type().kind == Kind::string; }
  // The distinct strings, or the bytes of the distinct values.
  const TextTable& distinct() const { return *shared_distinct(); }
  size_t size() const { return distinct().size(); }

  // The rows of `column` that are in the list.
  RowMask members_in(const Column& column) const;
  // The same as a test of any cells of `type`. For a list of strings, that is any type with a text form.
  CellTestPtr cell_test(const Type& type) const;

 private:
  std::shared_ptr<const TextTable> shared_distinct() const;
  bool matches_by_bits(const Type& type) const;
  CellTestPtr make_test(const Type& type) const;
  RowMask equal_by_value(const Column& column) const;

  Column values_;  // not a dictionary, and without nulls
  std::shared_ptr<PreparedRight> prepared_;
  mutable std::recursive_mutex mutex_;
  mutable std::shared_ptr<const TextTable> distinct_;
  mutable std::map<std::string, CellTestPtr> tests_;  // by Arrow format
};

// The identifiers of a table that is to be a list. Throws `type-unsupported` unless it has one column.
const Column& only_column(const Table& values);

// Throws `reindex-membership-column-dtype-unsupported` unless the column has a text form.
void require_text_form(const Column& column);

}  // namespace condjoin
