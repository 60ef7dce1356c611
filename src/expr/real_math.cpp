#include "expr/real_math.hpp"

#include <fmt/format.h>

#include <cmath>

#include "expr/constants.hpp"
#include "expr/float_order.hpp"

namespace condjoin::ops {
namespace {

double rounded(const NearestDouble& nearest, Rounding rounding) {
  if (rounding == Rounding::down && nearest.excess > 0) return std::nextafter(nearest.value, -INFINITY);
  if (rounding == Rounding::up && nearest.excess < 0) return std::nextafter(nearest.value, INFINITY);
  return nearest.value;
}

void convert_block(const ExactBlock& block, size_t count, const Affine& map, Rounding rounding, double* out) {
  const bool ticks_are_values = map.factor == 1 && map.shift == 0 && map.divisor == 1;
  if (ticks_are_values && block.width == ExactBlock::Width::narrow &&
      (rounding == Rounding::nearest || block.bits(count) <= kDoublePrecision)) {
    std::copy_n(block.narrow, count, out);
  } else {
    block.visit([&](const auto* ticks) {
      for (size_t i = 0; i < count; ++i) {
        out[i] = map.apply(ticks[i], [=](const auto& top, const auto& bottom) {
          return rounded(nearest_double(top, bottom), rounding);
        });
      }
    });
  }
  if (block.all_finite) return;
  for (size_t i = 0; i < count; ++i) {
    const State state = block.state(i);
    if (state != kFinite) out[i] = double_of(state);
  }
}

}  // namespace

Values to_real(const Values& values, Rounding rounding) {
  if (values.domain == Domain::real) return values;
  Values result = real_shape();
  result.reader = Values::ReadReal(
      [map = Affine(values.unit, values.constant), rounding](Inputs in, const RowBlock& block, double* out) {
        const Scratch<ExactBlock> ticks;
        in[0]->read(block, *ticks);
        convert_block(*ticks, block.count, map, rounding, out);
      });
  result = node(std::move(result), fmt::format("real {}", static_cast<int>(rounding)), {values});
  return rounding == Rounding::nearest ? with_meaning(std::move(result), Meaning::Form::as_real, {values})
                                       : result;
}

Values to_real_like(const Values& values, int precision) {
  if (values.domain == Domain::real) return values;
  Values real = to_real(values);
  if (values.is_constant()) return real_constant(round_to_precision(real.scalar.real, precision), precision);
  if (values.family == Family::any) real.precision = precision;
  return real;
}

Values real_sum(const Values& a, const Values& b, bool subtract) {
  const int precision = std::max(a.precision, b.precision);
  if (!subtract) return with_meaning(map_real("+", a, b, precision, std::plus()), Meaning::Form::sum, {a, b});
  return with_meaning(map_real("-", a, b, precision, std::minus()), Meaning::Form::sum,
                      {a, real_negative(b)});
}

Values real_product(const Values& a, const Values& b) {
  return with_meaning(map_real("*", a, b, std::max(a.precision, b.precision), std::multiplies()),
                      Meaning::Form::product, {a, b});
}

Values real_quotient(const Values& a, const Values& b) {
  return with_meaning(map_real("/", a, b, kDoublePrecision, std::divides()), Meaning::Form::quotient, {a, b});
}

Values real_negative(const Values& values) {
  if (values.meaning.form == Meaning::Form::negative) return *values.meaning.operands[0];
  return with_meaning(map_real("negative", values, values.precision, std::negate()), Meaning::Form::negative,
                      {values});
}

Values real_absolute(const Values& values) {
  return with_meaning(map_real("abs", values, values.precision, [](double x) { return std::abs(x); }),
                      Meaning::Form::absolute, {values});
}

}  // namespace condjoin::ops
