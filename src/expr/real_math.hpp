// Arithmetic on floats, which rounds as IEEE does. It checks no types: arithmetic.hpp does.
#pragma once

#include "expr/exact_math.hpp"

namespace condjoin::ops {

// Exact values as doubles. Real ones are returned as they are.
Values to_real(const Values& values, Rounding rounding = Rounding::nearest);

// The same, but an exact constant takes a float type of `precision` bits.
Values to_real_like(const Values& values, int precision);

// A node whose value is function(x), in `precision` bits. `x` is real.
template <class Function>
Values map_real(std::string_view name, const Values& x, int precision, Function function) {
  Values result = real_shape(precision);
  result.reader = Values::ReadReal([=](Inputs in, const RowBlock& block, double* out) {
    in[0]->read(block, out);
    // A copy, so that the compiler knows that writing to `out` leaves its captures alone.
    const Function apply = function;
    for (size_t i = 0; i < block.count; ++i) out[i] = apply(out[i]);
    if (precision == kDoublePrecision) return;
    for (size_t i = 0; i < block.count; ++i) out[i] = round_to_precision(out[i], precision);
  });
  return node(std::move(result), name, {x});
}

// The same for function(x, y).
template <class Function>
Values map_real(std::string_view name, const Values& x, const Values& y, int precision, Function function) {
  Values result = real_shape(precision);
  result.reader = Values::ReadReal([=](Inputs in, const RowBlock& block, double* out) {
    const Scratch<RealBlock> scratch;
    const double* second = scratch->values;
    in[0]->read(block, out);
    in[1]->read(block, *scratch);
    // A copy, so that the compiler knows that writing to `out` leaves its captures alone.
    const Function apply = function;
    for (size_t i = 0; i < block.count; ++i) out[i] = apply(out[i], second[i]);
    if (precision == kDoublePrecision) return;
    for (size_t i = 0; i < block.count; ++i) out[i] = round_to_precision(out[i], precision);
  });
  return node(std::move(result), name, {x, y});
}

// These take real operands. A sum and a product have the precision of the wider one.
Values real_sum(const Values& a, const Values& b, bool subtract);
Values real_product(const Values& a, const Values& b);
Values real_quotient(const Values& a, const Values& b);
Values real_negative(const Values& values);
Values real_absolute(const Values& values);

}  // namespace condjoin::ops
