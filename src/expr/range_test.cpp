#include "expr/range_test.hpp"

#include <cmath>

#include "arrow/read.hpp"
#include "expr/text_set.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {
namespace {

// Integers and decimals, as stored, from `least` to `most`.
class IntegerRange final : public CellTest {
 public:
  IntegerRange(Int128 least, Int128 most) : least_(least), span_(static_cast<UInt128>(most) - least_) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    const size_t words = ceil_div(count, 64);
    if (column.type().width <= 8) {
      uint64_t scratch[kMaskRows];
      return keep_integers_within(read_words(column, begin, count, scratch), least_, span_, words, mask);
    }
    uint8_t flags[kMaskRows] = {};
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      const void* values = bytes_at(column.type(), chunk, first).data();
      const UInt128 least = least_, span = span_;
      for (size_t i = 0; i < length; ++i) flags[done + i] = load_at<UInt128>(values, i) - least <= span;
    });
    keep_flagged(flags, words, mask);
  }

 private:
  UInt128 least_, span_;
};

class FloatRange final : public CellTest {
 public:
  FloatRange(double least, double most) : least_(least), most_(most) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    const size_t words = ceil_div(count, 64);
    if (column.type().width == 8) {
      uint64_t scratch[kMaskRows];
      return keep_doubles_within(read_words(column, begin, count, scratch), least_, most_, words, mask);
    }
    double values[kMaskRows];
    read_floats(column, begin, count, values);
    std::fill(values + count, values + words * 64, 0);
    keep_doubles_within(values, least_, most_, words, mask);
  }

 private:
  double least_, most_;
};

CellTestPtr make_integer_range(const Values& values, Op op, const Rational& constant) {
  const Type& type = values.column->type().values();
  if (type.layout != Layout::fixed || type.width > sizeof(Int128)) return nullptr;
  if (op == Op::ne) return negated(make_integer_range(values, Op::eq, constant));
  auto [least, most] = stored_range(type);
  bool inexact = false;
  const BigInt below = floor_of((constant - values.constant) / values.unit, inexact);
  const BigInt above = inexact ? below + 1 : below;
  if (op == Op::le || op == Op::eq) most = std::min(most, below);
  if (op == Op::ge || op == Op::eq) least = std::max(least, above);
  if (op == Op::lt) most = std::min(most, above - 1);
  if (op == Op::gt) least = std::max(least, below + 1);
  if (least > most) return make_empty_set();
  return std::make_shared<IntegerRange>(wrap(least), wrap(most));
}

CellTestPtr make_float_range(Op op, double edge) {
  switch (op) {
    case Op::eq:
      return std::make_shared<FloatRange>(edge, edge);
    case Op::le:
      return std::make_shared<FloatRange>(-INFINITY, edge);
    case Op::ge:
      return std::make_shared<FloatRange>(edge, INFINITY);
    case Op::lt:
      return make_float_range(Op::le, std::nextafter(edge, -INFINITY));
    case Op::gt:
      return make_float_range(Op::ge, std::nextafter(edge, INFINITY));
    default:
      return nullptr;
  }
}

CellTestPtr make_text_equality(Op op, std::string_view text) {
  if (is_ordering(op)) return nullptr;
  const CellTestPtr equal =
      make_text_set(std::make_shared<TextTable>(make_text_column("", make_type("Z"), {&text, 1}), nullptr));
  return op == Op::eq ? equal : negated(equal);
}

}  // namespace

CellTestPtr make_range_test(const Values& values, Op op, const Values& constant) {
  if (!values.column || !constant.is_finite_constant()) return nullptr;
  if (values.domain == Domain::exact) return make_integer_range(values, op, constant.constant);
  if (values.domain == Domain::real) return make_float_range(op, constant.scalar.real);
  return make_text_equality(op, constant.scalar.text);
}

CellTestPtr make_presence_test(const Type& type) {
  if (type.kind == Kind::floating) return std::make_shared<FloatRange>(-INFINITY, INFINITY);
  return make_full_set();
}

}  // namespace condjoin
