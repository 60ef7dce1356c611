#include "expr/constants.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/number_text.hpp"
#include "base/quote.hpp"
#include "base/time_text.hpp"
#include "expr/result_type.hpp"
#include "expr/tokens.hpp"

namespace condjoin::ops {
namespace {

// Far more than any type holds, and few enough that arithmetic on them is quick.
constexpr size_t kMostDigitsOfTime = 400;

Values with_state(Values values, State state) {
  values.scalar.state = state;
  values.may_be_lowest = state == kLowest;
  values.may_be_highest = state == kHighest;
  values.signature = fmt::format("constant {}", int{state});
  return values;
}

Values exact_in_state(Values shape, State state) {
  shape.reader = Values::ReadExact(
      [state](Inputs, const RowBlock& block, ExactBlock& out) { out.reset(block.count, state); });
  return with_state(std::move(shape), state);
}

Values text_constant(std::string_view text, TypePtr type, State state = kFinite) {
  Values values = with_state(text_shape(std::move(type)), state);
  values.scalar.text = text;
  values.signature += fmt::format(" {}:{}", text.size(), text);
  // Shared, so that the views outlive any one copy of the node.
  const auto held = std::make_shared<const std::string>(text);
  values.reader = Values::ReadText([held, state](Inputs, const RowBlock& block, StringBlock& out) {
    std::fill_n(out.texts, block.count, *held);
    std::fill_n(out.states, block.count, state);
  });
  return values;
}

Rational value_of(const NumberText& number) {
  return number.digits<BigInt>() * power_of_ten(static_cast<int>(number.power()));
}

Rational nanoseconds_of(int64_t seconds, std::string_view fraction) {
  return (seconds + value_of({.fraction = fraction.substr(0, kMostDigitsOfTime)})) * kNanosecondsInSecond;
}

Values read_as_moment(const std::string& text) {
  const std::optional<Moment> moment = read_iso_moment(text);
  if (!moment) {
    fail(ErrorKind::type, "types-incomparable",
         "{} is not a date. Write it as '2024-01-31', '2024-01-31 14:30:05' or '2024-01-31 14:30+01:00'.",
         quote(text));
  }
  Values values = exact_constant(nanoseconds_of(moment->seconds(), moment->local.fraction),
                                 moment->offset ? Family::instant : Family::local_time);
  if (!moment->has_time) values.type = make_type("tdD");
  return values;
}

Values read_as_clock(const std::string& text, Family family) {
  if (const std::optional<Seconds> time = read_time_of_day(text))
    return exact_constant(nanoseconds_of(time->whole, time->fraction), family);
  if (const std::optional<Duration> duration = read_duration(text)) {
    const Rational length = nanoseconds_of(duration->length.whole, duration->length.fraction);
    return exact_constant(duration->negative ? -length : length, family);
  }
  fail(ErrorKind::type, "types-incomparable", "{} is not {}. Write it as '14:30' or '14:30:05.25'.",
       quote(text), family == Family::time ? "a time of day" : "a duration such as 90min");
}

}  // namespace

Values exact_constant(Rational value, Family family) {
  Values values = exact_in_state(exact_shape(family, result_type(family, value, {})), kFinite);
  values.constant = std::move(value);
  return values;
}

Values real_constant(double value, int precision) {
  Values values = with_state(real_shape(precision), state_of(value));
  values.scalar.real = value;
  values.signature += fmt::format(" {}", value);
  values.reader = Values::ReadReal(
      [value](Inputs, const RowBlock& block, double* out) { std::fill_n(out, block.count, value); });
  return values;
}

Values boolean_constant(bool value) {
  Values values = exact_in_state(boolean_shape(), kFinite);
  values.constant = value ? 1 : 0;
  return values;
}

Values untyped_constant(State state) {
  return exact_in_state(exact_shape(Family::any, make_type("n")), state);
}

Values literal(const Literal& literal) {
  using Form = Literal::Form;
  if (literal.form == Form::null) return untyped_constant(kMissing);
  if (literal.form == Form::infinity) return untyped_constant(literal.negative ? kLowest : kHighest);
  if (literal.form == Form::boolean) return boolean_constant(literal.text == "1");
  if (literal.form == Form::text) return text_constant(literal.text, make_type("U"));
  const Rational number = value_of(NumberText::read(literal.text).value()) * (literal.negative ? -1 : 1);
  if (literal.form == Form::duration) {
    const DurationUnit& unit = *find_unit(literal.unit);
    return unit.months > 0 ? exact_constant(number * unit.months, Family::months)
                           : exact_constant(number * unit.nanoseconds, Family::duration);
  }
  Values values = exact_constant(number);
  values.scalar.is_fraction = literal.form == Form::fraction;
  return values;
}

Values first_value(const Values& values) {
  const RowBlock first{.count = 1};
  if (values.domain == Domain::real) {
    const Scratch<RealBlock> block;
    values.read(first, *block);
    return real_constant(block->values[0], values.precision);
  }
  if (values.domain == Domain::text) {
    const Scratch<StringBlock> block;
    values.read(first, *block);
    return text_constant(block->texts[0], values.type, State{block->states[0]});
  }
  const Scratch<ExactBlock> block;
  values.read(first, *block);
  Values result = exact_in_state(exact_shape(values.family, values.type), block->state(0));
  result.moments = values.moments;
  if (block->state(0) == kFinite)
    block->visit(
        [&](const auto* ticks) { result.constant = BigInt(ticks[0]) * values.unit + values.constant; });
  result.scalar.is_fraction =
      std::ranges::any_of(values.inputs, [](const ValuesPtr& input) { return input->scalar.is_fraction; });
  return result;
}

Values read_as_time(const Values& text, Family family) {
  if (text.scalar.state != kFinite) return untyped_constant(text.scalar.state);
  const bool is_date = family == Family::local_time || family == Family::instant;
  Values values = is_date ? read_as_moment(text.scalar.text) : read_as_clock(text.scalar.text, family);
  values.written = text.written;
  return values;
}

}  // namespace condjoin::ops
