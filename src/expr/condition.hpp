// Conditions as they were written, before any column or type is known.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace condjoin {

enum class Side { left, right };
enum class Op { eq, ne, lt, le, gt, ge };

inline Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }
inline const char* table_name(Side side) { return side == Side::left ? "the left table" : "the right table"; }
inline bool is_ordering(Op op) { return op != Op::eq && op != Op::ne; }
// The operator that says the same with the operands exchanged.
Op mirrored(Op op);

struct Literal {
  enum class Form { integer, fraction, duration, text, infinity };
  Form form = Form::integer;
  std::string text;  // the digits without sign or unit, or the string; true and false are 1 and 0
  bool negative = false;
  int64_t unit_ns = 0;
};

struct ColumnRef {
  Side side;
  std::string name;
};

// A column, a literal, or both: coalesce(column, literal).
struct Term {
  std::optional<ColumnRef> column;
  std::optional<Literal> literal;
  bool subtracted = false;
};

// A sum whose columns are all on one side.
struct Operand {
  std::vector<Term> terms;

  // Nothing for a constant.
  std::optional<Side> side() const;
  std::string text() const;
};

// `a op b`, or with a `band`, `abs(a - b) op band`.
struct Condition {
  Operand a;
  Op op = Op::eq;
  Operand b;
  std::optional<Literal> band;
  // Under `!=`, a missing value of that operand differs from everything, as NumPy's NaN does.
  bool missing_a_differs = false;
  bool missing_b_differs = false;

  std::string text() const;
};

// Everything that must hold for two rows to match.
struct Conditions {
  std::vector<Condition> on;
  // Equal columns, left and right, that appear once in the result.
  std::vector<std::pair<std::string, std::string>> by;
  bool nulls_equal = false;

  // `on`, and `by` as equalities.
  std::vector<Condition> all() const;
  // The columns of one side that the conditions read. Names may repeat.
  std::vector<std::string> columns(Side side) const;
  // The same join with left and right exchanged.
  Conditions swapped() const;
};

inline constexpr size_t kMaxConditions = 256;

Operand column_operand(Side side, std::string name);

// `l.left op r.right`, with `op` as it is written in a condition.
Condition compare_columns(std::string left, std::string right, std::string_view op);

std::optional<Op> parse_operator(std::string_view text);

// Adds the conditions in `text`; a bare column name goes to `by`. Throws `condition-syntax`.
void parse_conditions(std::string_view text, Conditions& into);

// Which of a left row's matches are kept.
struct Keep {
  enum class Rule { all, any, first, last, smallest, largest, nearest };
  Rule rule = Rule::all;
  std::string left_column;   // of nearest
  std::string right_column;  // of smallest, largest and nearest
};

Keep parse_keep(std::string_view text);

}  // namespace condjoin
