// Gives an operand its family, domain and unit.
#pragma once

#include "keys/flat_condition.hpp"
#include "keys/values.hpp"

namespace condjoin {

// An operand with the column of each term that names one.
struct ResolvedOperand {
  Operand operand;
  std::vector<std::optional<Column>> columns;
  size_t rows = 0;
  std::string text;
  bool by_category = false;  // the column holds the codes of an ordered categorical

  bool has_typed_column() const;
};

// `partner` is what the operand is compared with, if that is known already: it decides what a string or a
// fraction means. `as_real` makes a number operand a float.
Values bind_values(const ResolvedOperand& resolved, const Values* partner, bool as_real = false);

Values bind_column(const Column& column, bool as_real);

// Throws `types-incomparable` unless the two can be compared.
void require_comparable(const Values& a, const Values& b);

}  // namespace condjoin
