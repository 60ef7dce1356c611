#include "expr/threshold.hpp"

#include <fmt/core.h>

#include "arrow/read.hpp"
#include "base/number_text.hpp"
#include "base/parallel.hpp"
#include "kernels/mask_kernels.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

bool keeps_low(EntryOp comparison) { return comparison <= EntryOp::le; }

// `order` is the cell's against the number.
bool holds(EntryOp comparison, std::partial_ordering order) {
  if (std::is_eq(order)) return comparison == EntryOp::le || comparison == EntryOp::ge;
  return keeps_low(comparison) ? std::is_lt(order) : std::is_gt(order);
}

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

// Bisects the type's values for the last that passes, so no spelling of the number is too long or too large.
CellTestPtr make_integer_range(const Type& type, EntryOp comparison, const ExactNumber& number) {
  const TextForm form(type);
  const auto passes = [&](Int128 value) {
    std::string text;
    form.append(&value, text);
    return holds(comparison, ExactNumber(text) <=> number);
  };
  const bool is_unsigned = type.kind == Kind::unsigned_integer;
  const auto most = static_cast<Int128>(~UInt128{0} >> (128 - 8 * type.width + !is_unsigned));
  const Int128 least = is_unsigned ? 0 : -most - 1;
  const bool low = keeps_low(comparison);
  Int128 edge = low ? least : most;
  if (!passes(edge)) return make_empty_set();
  for (UInt128 step = UInt128{1} << (8 * type.width - 1); step > 0; step /= 2) {
    const auto next = static_cast<Int128>(low ? edge + step : edge - step);
    if (passes(next)) edge = next;
  }
  return low ? std::make_shared<IntegerRange>(least, edge) : std::make_shared<IntegerRange>(edge, most);
}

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

// To the precision of a float of `width` bytes.
double round_to_width(double value, size_t width) {
  if (width == 8 || value == 0 || std::isinf(value)) return value;
  const int last_bit =
      width == 4 ? std::max(std::ilogb(value), -126) - 23 : std::max(std::ilogb(value), -14) - 10;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_bit)), last_bit);
}

// As in a join's condition, a fraction takes the column's type and a whole number stays exact.
CellTestPtr make_float_range(const Type& type, EntryOp comparison, const std::string& number) {
  double edge = parse_number(number).value_or(0);
  std::partial_ordering order = std::partial_ordering::equivalent;
  if (std::isinf(edge) || number.find_first_of(".eE") == std::string::npos) {
    order = ExactNumber(fmt::format("{:.0f}", edge)) <=> ExactNumber(number);
  } else {
    edge = round_to_width(edge, type.width);
  }
  const double far = keeps_low(comparison) ? -INFINITY : INFINITY;
  if (!holds(comparison, order)) {
    if (edge == far) return make_empty_set();
    edge = std::nextafter(edge, far);
  }
  return std::make_shared<FloatRange>(std::min(edge, far), std::max(edge, far));
}

class TextThreshold final : public CellTest {
 public:
  TextThreshold(EntryOp comparison, const std::string& number, std::atomic<bool>& met_non_number)
      : comparison_(comparison),
        exact_(number),
        nearest_(parse_number(number).value_or(0)),
        met_non_number_(met_non_number) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    bool met_non_number = false;
    const bool low = keeps_low(comparison_);
    narrow_each(count, mask, [&](size_t i) {
      double value = 0;
      if (!parse_number(cells[i], value)) return met_non_number = true;
      // Rounding keeps order, so only a tie needs the digits.
      if (value == nearest_) return holds(comparison_, ExactNumber(cells[i]) <=> exact_);
      return low ? value < nearest_ : value > nearest_;
    });
    if (met_non_number) met_non_number_ = true;
  }

 private:
  EntryOp comparison_;
  ExactNumber exact_;
  double nearest_;
  std::atomic<bool>& met_non_number_;
};

}  // namespace

bool is_stored_number(const Type& type) {
  if (type.kind == Kind::unsigned_integer) return type.width <= 8;
  return type.width <= 16 &&
         (type.kind == Kind::floating || type.kind == Kind::signed_integer || type.kind == Kind::decimal);
}

CellTestPtr make_threshold(const Type& type, EntryOp comparison, const std::string& number,
                           std::atomic<bool>& met_non_number) {
  if (!is_stored_number(type))
    return on_text_form(std::make_shared<TextThreshold>(comparison, number, met_non_number));
  if (type.kind == Kind::floating) return make_float_range(type, comparison, number);
  return make_integer_range(type, comparison, ExactNumber(number));
}

}  // namespace condjoin
