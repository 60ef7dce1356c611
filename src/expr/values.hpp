// A bound expression: a tree of typed nodes, each of which computes a block from the blocks of its inputs.
//
// A value is in one of three domains. Integers, decimals and times are exact: a whole number of ticks, times
// a rational unit, plus a rational constant. Adding or multiplying by a constant therefore costs nothing a
// row, and a block widens to 128 bits or more where 64 would overflow. Floats are doubles, and text is bytes.
//
// The functions that build nodes are in namespace `ops`.
#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "expr/blocks.hpp"

namespace condjoin {

// What can be compared with what. `any` is an operand of only nulls or infinities. Booleans are numbers.
enum class Family { any, number, duration, months, time, local_time, instant, text, category, address };

enum class Domain { exact, real, text };

struct Values;
using ValuesPtr = std::shared_ptr<const Values>;
using Inputs = std::span<const ValuesPtr>;

// What a node means, for the few kinds that a join can turn into bounds on an index.
struct Meaning {
  enum class Form {
    other,
    linear,
    sum,
    negative,
    product,
    quotient,
    as_real,
    absolute,
    overlap,
    gap,
    distance,
    arc
  };
  Form form = Form::other;
  // Of `overlap` and `gap`: two starts and ends. Of `distance`, and of an `arc` on the unit sphere: the
  // coordinates of one point, then the other's.
  std::vector<ValuesPtr> operands;
  // Of `linear`, which is the exact sum of each operand times its coefficient.
  std::vector<Rational> coefficients;
};

struct Values {
  using ReadExact = std::function<void(Inputs, const RowBlock&, ExactBlock&)>;
  using ReadReal = std::function<void(Inputs, const RowBlock&, double*)>;
  using ReadText = std::function<void(Inputs, const RowBlock&, StringBlock&)>;
  using Test = std::function<void(Inputs, const RowBlock&, uint64_t* is_true, uint64_t* is_false)>;

  Domain domain = Domain::exact;
  Family family = Family::any;
  // The Arrow type of a column of these values; never a dictionary.
  TypePtr type;
  // Exact: a row's value is its ticks * unit + constant. Times are in nanoseconds.
  Rational unit = 1;
  Rational constant;
  // Real: the significant bits.
  int precision = 0;
  // The moments that a sum adds, less those that it subtracts. Only 0 and 1 make sense in the end.
  int moments = 0;
  bool may_be_lowest = false;
  bool may_be_highest = false;

  // Of a constant, which reads neither side. An exact one has no ticks, so its value is `constant`.
  struct Scalar {
    State state = kMissing;
    double real = 0;
    std::string text;
    bool is_fraction = false;  // it takes the type of a float that it is compared with
  };
  Scalar scalar;

  bool reads_left = false;
  bool reads_right = false;
  size_t rows = 0;  // of its table, if it reads one side
  // Set if the ticks, doubles or texts are this column's own. `unit` and `constant` may not be its type's.
  std::optional<Column> column;
  // Equal for operands of one table whose blocks read the same; an exact operand's constant is left out.
  std::string signature;
  std::optional<Expr> written;
  Meaning meaning;

  std::variant<ReadExact, ReadReal, ReadText, Test> reader;
  std::vector<ValuesPtr> inputs;
  size_t steps = 1;  // the nodes that reading one block passes through

  bool is_constant() const { return !reads_left && !reads_right; }
  bool reads_both() const { return reads_left && reads_right; }
  bool is_finite_constant() const { return is_constant() && scalar.state == kFinite; }
  bool is_boolean() const { return type->kind == Kind::boolean; }
  // The column, if the values are just that.
  const Column* plain_column() const;
  // The signature with the constant: equal for operands of one table with equal values.
  std::string identity() const;
  // For messages: "l.t (timestamp[us])".
  std::string description() const;

  // The block is of the node's domain. Threads may read at once.
  void read(const RowBlock& block, ExactBlock& out) const;
  void read(const RowBlock& block, double* out) const;
  void read(const RowBlock& block, RealBlock& out) const { read(block, out.values); }
  void read(const RowBlock& block, StringBlock& out) const;
  void read_exact(size_t begin, size_t count, ExactBlock& out) const { read({begin, count}, out); }
  void read_real(size_t begin, size_t count, double* out) const { read({begin, count}, out); }

  // Of booleans, as masks with a bit for each row. `is_true` comes in with the rows that are asked about, and
  // keeps those that are true. `is_false`, unless it is null, gets those that are false. The rows that
  // end up in neither mask are missing.
  void test(const RowBlock& block, uint64_t* is_true, uint64_t* is_false = nullptr) const;
};

inline ValuesPtr share(Values values) { return std::make_shared<const Values>(std::move(values)); }

// Returns use(type tag) for the kind of block that holds values of `domain`.
template <class Use>
auto with_block_type(Domain domain, const Use& use) {
  if (domain == Domain::exact) return use(std::type_identity<ExactBlock>());
  if (domain == Domain::real) return use(std::type_identity<RealBlock>());
  return use(std::type_identity<StringBlock>());
}

// The value of one tick of an exact type.
Rational unit_of(const Type& type);

// The least and the most ticks that the bytes of an exact type can hold.
std::pair<BigInt, BigInt> stored_range(const Type& type);
// The largest number of which every value of an exact node is a whole multiple; 0 if it is never above 0.
Rational grain_of(const Values& values);

// Rounds to a float16, float32 or float64, given as 11, 24 or 53 bits.
double round_to_precision(double value, int precision);
inline constexpr int kDoublePrecision = float_precision(sizeof(double));

namespace ops {

// Completes a node that has its type and reader. `name` tells it from others with the same inputs. If these
// are all constants, the result is the constant that it computes.
Values node(Values result, std::string_view name, std::vector<Values> inputs);

// `values`, known to be that form of the operands. A constant needs no meaning, and gets none.
Values with_meaning(Values values, Meaning::Form form, std::vector<Values> operands);

// Nodes without inputs or reader yet.
Values exact_shape(Family family, TypePtr type, Rational unit = 1);
Values real_shape(int precision = kDoublePrecision);
Values text_shape(TypePtr type);
Values boolean_shape();

// Throws `types-incomparable` for a column of a nested type.
Values column(const Column& column, Side side);

}  // namespace ops
}  // namespace condjoin
