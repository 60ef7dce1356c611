#include "expr/exact_math.hpp"

#include <cmath>

#include "base/error.hpp"
#include "expr/constants.hpp"
#include "expr/result_type.hpp"

namespace condjoin::ops {
namespace {

// Products of constants could otherwise grow until one row took seconds.
constexpr size_t kMaxConstantBits = 16'384;

void check_size(const Rational& number) {
  if (magnitude_bits(numerator(number)) + magnitude_bits(denominator(number)) <= kMaxConstantBits) return;
  fail(ErrorKind::value, "limit-exceeded",
       "A computed constant has thousands of digits. For no limit, write inf.");
}

uint8_t opposite_state(uint8_t state) {
  if (state == kLowest) return kHighest;
  return state == kHighest ? uint8_t{kLowest} : state;
}

void clear_unless_finite(ExactBlock& block, size_t count) {
  if (block.all_finite) return;
  block.edit([&](auto* ticks) {
    for (size_t i = 0; i < count; ++i) ticks[i] *= int{block.states[i] == kFinite};
  });
}

void scale(ExactBlock& block, const BigInt& factor, size_t count) {
  if (factor == 1) return;
  block.make_room(block.bits(count) + magnitude_bits(factor), count);
  block.edit([&]<class Int>(Int* ticks) {
    const Int by = narrowed<Int>(factor);
    for (size_t i = 0; i < count; ++i) ticks[i] *= by;
  });
  if (factor > 0 || block.all_finite) return;
  std::transform(block.states, block.states + count, block.states, opposite_state);
}

void shift(ExactBlock& block, const BigInt& offset, size_t count) {
  if (offset == 0) return;
  block.make_room(std::max(block.bits(count), magnitude_bits(offset)) + 1, count);
  block.edit([&]<class Int>(Int* ticks) {
    const Int by = narrowed<Int>(offset);
    for (size_t i = 0; i < count; ++i) ticks[i] += by;
  });
  clear_unless_finite(block, count);
}

// Calls update(own, other's) for each row, with room for results of `bits` bits.
template <class Update>
void combine_ticks(ExactBlock& out, ExactBlock& other, size_t bits, size_t count, const Update& update) {
  out.make_room(bits, count);
  out.widen(other.width, count);
  other.widen(out.width, count);
  out.edit([&]<class Int>(Int* ticks) {
    const Int* others = other.ticks<Int>();
    for (size_t i = 0; i < count; ++i) update(ticks[i], others[i]);
  });
}

void add_block(ExactBlock& out, ExactBlock& other, bool subtract, size_t count) {
  const size_t bits = std::max(out.bits(count), other.bits(count)) + 1;
  if (subtract) {
    combine_ticks(out, other, bits, count, [](auto& sum, const auto& part) { sum -= part; });
  } else {
    combine_ticks(out, other, bits, count, [](auto& sum, const auto& part) { sum += part; });
  }
  if (out.all_finite && other.all_finite) return;
  out.spell_out_states(count);
  other.spell_out_states(count);
  for (size_t i = 0; i < count; ++i) {
    const uint8_t own = out.states[i], added = subtract ? opposite_state(other.states[i]) : other.states[i];
    // Two different states other than kFinite give a missing sum. One such state alone is kept.
    const bool clash = own != kFinite && added != kFinite && own != added;
    static_assert(kFinite == 0, "max picks the state that is not finite");
    out.states[i] = clash ? uint8_t{kMissing} : std::max(own, added);
  }
  clear_unless_finite(out, count);
}

// A double with the value's sign and state, for IEEE's rules on infinities.
template <class Int>
double stand_in(const Int& ticks, State state) {
  if (state == kFinite) return int{ticks > 0} - int{ticks < 0};
  return double_of(state);
}

void multiply_block(ExactBlock& out, ExactBlock& other, size_t count) {
  if (!out.all_finite || !other.all_finite) {
    out.spell_out_states(count);
    out.visit([&](const auto* a) {
      other.visit([&](const auto* b) {
        for (size_t i = 0; i < count; ++i)
          out.states[i] = state_of(stand_in(a[i], out.state(i)) * stand_in(b[i], other.state(i)));
      });
    });
  }
  combine_ticks(out, other, out.bits(count) + other.bits(count), count,
                [](auto& product, const auto& factor) { product *= factor; });
}

// `divisor` is positive, and twice it fits Int.
template <class Int>
Int divide(const Int& value, const Int& divisor, Rounding rounding) {
  bool inexact = false;
  Int below = floor_divide(value, divisor, inexact);
  if (!inexact || rounding == Rounding::down) return below;
  if (rounding == Rounding::up) return below + 1;
  const Int twice_rest = 2 * (value - below * divisor);
  return twice_rest > divisor || (twice_rest == divisor && value > 0) ? below + 1 : below;
}

Values::ReadExact rounding_of_ticks(const BigInt& divisor, Rounding rounding) {
  return [=](Inputs in, const RowBlock& block, ExactBlock& out) {
    in[0]->read(block, out);
    out.make_room(std::max(out.bits(block.count), magnitude_bits(divisor)) + 1, block.count);
    out.edit([&]<class Int>(Int* ticks) {
      const Int by = narrowed<Int>(divisor);
      for (size_t i = 0; i < block.count; ++i) ticks[i] = divide(ticks[i], by, rounding);
    });
    out.shrink(block.count);
  };
}

Values::ReadExact rounding_of_reals(const Rational& step, Rounding rounding) {
  return [=, whole_steps = step == 1](Inputs in, const RowBlock& block, ExactBlock& out) {
    const Scratch<RealBlock> reals;
    in[0]->read(block, *reals);
    out.reset(block.count);
    out.spell_out_states(block.count);
    for (size_t i = 0; i < block.count; ++i) {
      const double x = reals->values[i];
      out.states[i] = state_of(x);
      if (out.states[i] != kFinite) continue;
      if (whole_steps && std::abs(x) < 0x1p62 && out.width == ExactBlock::Width::narrow) {
        out.narrow[i] = static_cast<int64_t>(round_double(x, rounding));
        continue;
      }
      const Rational steps = Rational(x) / step;
      out.set(i, divide<BigInt>(numerator(steps), denominator(steps), rounding), block.count);
    }
  };
}

Values with_infinities_of(Values shape, const Values& source) {
  shape.may_be_lowest = source.may_be_lowest;
  shape.may_be_highest = source.may_be_highest;
  return shape;
}

// One term with a positive coefficient keeps its ticks, and so its key in an index. Only its unit changes.
Values rescaled(const Term& term) {
  Values result = term.values;
  result.unit *= term.coefficient;
  result.written.reset();
  if (term.coefficient != 1) result.signature += "*" + term.coefficient.str();
  if (!result.is_boolean()) return result;
  result.inputs = {share(term.values)};
  result.reader =
      Values::ReadExact([](Inputs in, const RowBlock& block, ExactBlock& out) { in[0]->read(block, out); });
  return result;
}

// The sum of the terms without their constants.
Values sum_of_ticks(const std::vector<Term>& terms, Family family) {
  Rational unit = 0;
  for (const Term& term : terms) {
    if (term.values.family != Family::any) unit = common_unit(unit, term.coefficient * term.values.unit);
  }
  Values result = exact_shape(family, result_type(family, 1, {}), unit == 0 ? 1 : unit);
  std::string name = "sum";
  std::vector<BigInt> factors;
  std::vector<Values> inputs;
  for (const auto& [coefficient, values] : terms) {
    const bool positive = coefficient > 0;
    factors.push_back(values.family == Family::any ? BigInt(positive ? 1 : -1)
                                                   : numerator(coefficient * values.unit / unit));
    name += " " + coefficient.str();
    result.may_be_lowest |= positive ? values.may_be_lowest : values.may_be_highest;
    result.may_be_highest |= positive ? values.may_be_highest : values.may_be_lowest;
    inputs.push_back(values);
  }
  result.reader = Values::ReadExact([factors](Inputs in, const RowBlock& block, ExactBlock& out) {
    in[0]->read(block, out);
    scale(out, factors[0], block.count);
    const Scratch<ExactBlock> part;
    for (size_t i = 1; i < in.size(); ++i) {
      in[i]->read(block, *part);
      scale(*part, abs(factors[i]), block.count);
      add_block(out, *part, factors[i] < 0, block.count);
    }
    out.shrink(block.count);
  });
  return node(std::move(result), name, std::move(inputs));
}

}  // namespace

Values linear(std::vector<Term> terms, Family family) {
  Meaning meaning{Meaning::Form::linear};
  std::vector<Values> sources;
  Rational constant;
  bool is_fraction = false;
  for (const auto& [coefficient, values] : terms) {
    meaning.operands.push_back(share(values));
    meaning.coefficients.push_back(coefficient);
    sources.push_back(values);
    constant += coefficient * values.constant;
    is_fraction |= values.scalar.is_fraction;
  }
  std::erase_if(terms, [](const Term& term) { return term.values.is_finite_constant(); });
  const bool keeps_ticks = terms.size() == 1 && terms[0].coefficient > 0 && !terms[0].values.is_constant();
  Values result = terms.empty() ? exact_constant(0)
                  : keeps_ticks ? rescaled(terms[0])
                                : sum_of_ticks(terms, family);
  result.constant = result.is_constant() && !result.is_finite_constant() ? Rational(0) : constant;
  check_size(result.constant);
  check_size(result.unit);
  result.family = family;
  result.moments = exact_shape(family, nullptr).moments;
  result.type = result_type(family, grain_of(result), sources);
  result.scalar.is_fraction = result.is_constant() && is_fraction;
  result.meaning = std::move(meaning);
  return result;
}

Values in_unit(const Values& values, const Rational& unit) {
  const bool has_ticks = values.family != Family::any && !values.is_constant();
  if (values.constant == 0 && (values.unit == unit || !has_ticks)) return values;
  const BigInt factor = has_ticks ? numerator(values.unit / unit) : 1,
               offset = numerator(values.constant / unit);
  // Not built by `node`, which would turn a constant's ticks back into a constant.
  Values result = values;
  result.unit = unit;
  result.constant = 0;
  result.column.reset();
  result.signature = fmt::format("({}) in {}", values.identity(), unit.str());
  result.inputs = {share(values)};
  result.reader = Values::ReadExact([factor, offset](Inputs in, const RowBlock& block, ExactBlock& out) {
    in[0]->read(block, out);
    scale(out, factor, block.count);
    shift(out, offset, block.count);
  });
  return result;
}

Rational to_common_unit(std::span<Values> operands) {
  Rational unit = 0;
  for (const Values& operand : operands) unit = common_unit(unit, grain_of(operand));
  if (unit == 0) unit = 1;
  for (Values& operand : operands) operand = in_unit(operand, unit);
  return unit;
}

Values exact_product(const Values& a, const Values& b, Family family) {
  if (a.is_finite_constant() && a.constant != 0) {
    Values result = linear({{a.constant, b}}, family);
    result.scalar.is_fraction |= result.is_constant() && a.scalar.is_fraction;
    return result;
  }
  if (b.is_finite_constant() && b.constant != 0) return exact_product(b, a, family);
  std::vector<Values> factors{a, b};
  const Rational unit = to_common_unit({&factors[0], 1}) * to_common_unit({&factors[1], 1});
  check_size(unit);
  Values result = exact_shape(family, result_type(family, unit, factors), unit);
  result.may_be_lowest = a.may_be_lowest || a.may_be_highest || b.may_be_lowest || b.may_be_highest;
  result.may_be_highest = result.may_be_lowest;
  result.reader = Values::ReadExact([](Inputs in, const RowBlock& block, ExactBlock& out) {
    const Scratch<ExactBlock> other;
    in[0]->read(block, out);
    in[1]->read(block, *other);
    multiply_block(out, *other, block.count);
    out.shrink(block.count);
  });
  return node(std::move(result), "product", std::move(factors));
}

Values exact_absolute(const Values& values) {
  std::vector<Values> inputs{values};
  const Rational unit = to_common_unit(inputs);
  Values result = exact_shape(values.family, result_type(values.family, unit, inputs), unit);
  result.may_be_highest = values.may_be_lowest || values.may_be_highest;
  result.meaning = {Meaning::Form::absolute, {share(values)}};
  result.reader = Values::ReadExact([](Inputs in, const RowBlock& block, ExactBlock& out) {
    in[0]->read(block, out);
    out.make_room(out.bits(block.count), block.count);
    out.edit([&]<class Int>(Int* ticks) {
      for (size_t i = 0; i < block.count; ++i) ticks[i] = std::max<Int>(ticks[i], -ticks[i]);
    });
    if (!out.all_finite) std::replace(out.states, out.states + block.count, kLowest, kHighest);
  });
  return node(std::move(result), "abs", std::move(inputs));
}

Values rounded_to(const Values& values, const Rational& step, Rounding rounding) {
  const std::string name = fmt::format("round {} {}", static_cast<int>(rounding), step.str());
  Values result = with_infinities_of(
      exact_shape(values.family, result_type(values.family, step, {&values, 1}), step), values);
  if (values.domain == Domain::real) {
    result.reader = rounding_of_reals(step, rounding);
    return node(std::move(result), name, {values});
  }
  const Rational unit = common_unit(grain_of(values), step);
  result.reader = rounding_of_ticks(numerator(step / unit), rounding);
  return node(std::move(result), name, {in_unit(values, unit)});
}

}  // namespace condjoin::ops
