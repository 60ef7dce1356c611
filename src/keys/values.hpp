// An operand bound to columns, and the three ways to read it.
#pragma once

#include <optional>

#include "arrow/column.hpp"
#include "base/block.hpp"
#include "base/exact_number.hpp"

namespace condjoin {

// What can be compared with what. `any` is an operand of only nulls or infinities.
enum class Family { any, number, duration, time, local_time, instant, text, category };

// Integers, decimals and times are whole multiples of a unit; floats are doubles; text is bytes.
enum class Domain { exact, real, text };

enum State : uint8_t { kFinite, kMissing, kLowest, kHighest };

// A constant, or what stands in for a column's missing values.
struct Fallback {
  State state = kMissing;
  Rational number;
  std::string text;
};

struct Summand {
  std::optional<Column> column;  // without one, every row has the fallback
  Fallback fallback;
  bool subtracted = false;
  // Exact: the column's ticks and the fallback, as multiples of the operand's unit, sign included.
  BigInt factor = 1;
  BigInt fallback_ticks;
  // Real: the fallback, and the significant bits of the sum so far.
  double fallback_real = 0;
  int precision = 0;
};

// Up to kBlockRows exact values, in the narrowest array that holds them all. Values that are not finite are
// 0.
struct ExactBlock {
  enum class Width { narrow, wide, big };
  Width width;
  bool all_finite;
  alignas(64) int64_t narrow[kBlockRows];
  Int128 wide[kBlockRows];
  std::vector<BigInt> big;
  uint8_t states[kBlockRows];  // not set if all_finite

  State state(size_t i) const { return all_finite ? kFinite : State{states[i]}; }
  template <class Visit>
  void visit(const Visit& use) const {
    width == Width::narrow ? use(narrow) : width == Width::wide ? use(wide) : use(big.data());
  }
};

struct Values {
  Domain domain = Domain::exact;
  Family family = Family::any;
  size_t rows = 0;
  std::vector<Summand> summands;
  // Exact: a row's value is its ticks * unit + constant. Times are in nanoseconds.
  Rational unit = 1;
  Rational constant;
  // Real: the significant bits of the result.
  int precision = 0;
  // Equal for operands of one table whose rows read the same; an exact operand's constant is left out.
  std::string signature;
  // For messages: "l.t (timestamp[us])".
  std::string description;

  // Each reads at most kBlockRows rows.
  void read_exact(size_t begin, size_t count, ExactBlock& out) const;
  void read_real(size_t begin, size_t count, double* out) const;  // missing is NaN
  void read_text(size_t begin, size_t count, std::string_view* out, uint8_t* states) const;
};

// The value of one tick of an exact type.
Rational unit_of(const Type& type);

// Rounds to a float16, float32 or float64, given as 11, 24 or 53 bits.
double round_to_precision(double value, int precision);

}  // namespace condjoin
