// A list of identifiers, and the test of whether a value is in it.
#pragma once

#include "base/once.hpp"
#include "expr/cell_test.hpp"
#include "expr/values.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {

// What is built for a column type is kept, and filters and threads can share it.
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

  // Whether cells of `type` can be tested as they are stored.
  // Against a list of strings, cells of any type with a text form can.
  bool tests_cells_of(const Type& type) const;
  CellTestPtr cell_test(const Type& type) const;

  // The members that `values`, which are real, or exact without a constant, could equal: as their ticks, or
  // the bits of their doubles.
  struct Numbers;
  std::shared_ptr<const Numbers> numbers_like(const Values& values) const;

 private:
  std::shared_ptr<const TextTable> shared_distinct() const;
  CellTestPtr make_test(const Type& type) const;

  Column values_;  // not a dictionary, and without nulls
  mutable Once<TextTable> distinct_;
  mutable OnceMap<std::string, CellTest> tests_;                   // by Arrow format
  mutable OnceMap<std::pair<Domain, Rational>, Numbers> numbers_;  // by domain and unit
};

namespace ops {

// `values in keys`, which is missing where the values are. `spelling` tells the list from others; without
// one, its address does.
Values among(const Values& values, const std::shared_ptr<const KeySet>& keys, std::string_view spelling = {});

}  // namespace ops

// The identifiers of a table that is to be a list. Throws `type-unsupported` unless it has one column.
const Column& only_column(const Table& values);

// Throws `reindex-membership-column-dtype-unsupported` unless the column has a text form.
void require_text_form(const Column& column);

}  // namespace condjoin
