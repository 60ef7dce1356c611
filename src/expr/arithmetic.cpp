#include "expr/arithmetic.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/time_text.hpp"
#include "expr/calendar.hpp"
#include "expr/real_math.hpp"
#include "expr/typing.hpp"

namespace condjoin::ops {
namespace {

bool has_arithmetic(Family family) { return family != Family::text && family != Family::category; }
bool is_length(Family family) { return family == Family::duration || family == Family::months; }

void require_arithmetic(const Values& values) {
  if (has_arithmetic(values.family)) return;
  fail(ErrorKind::type, "types-incomparable",
       "{} is text, and takes no arithmetic. Cast it to a number or a time.", values.description());
}

[[noreturn]] void refuse(const Values& a, std::string_view sign, const Values& b, std::string_view advice) {
  fail(ErrorKind::type, "types-incomparable", "`{}` cannot combine {}, which is {}, with {}, which is {}. {}",
       sign, a.description(), family_name(a.family), b.description(), family_name(b.family), advice);
}

// Reads a quoted constant in a sum. Beside a time of day it is another. Beside a date it is a duration if
// it spells one, and otherwise a date. Beside a length of time it is the time of day or date that it spells.
Values as_summand(const Values& values, const Values& other) {
  if (values.family != Family::text || !values.is_constant()) return values;
  if (is_moment(other.family) && (other.family == Family::time || !read_duration(values.scalar.text)))
    return adapted(values, other.family);
  if (is_moment(other.family)) return adapted(values, Family::duration);
  if (other.family == Family::number) return values;
  return adapted(values, read_time_of_day(values.scalar.text) ? Family::time : Family::local_time);
}

Family family_of_sum(const Values& a, const Values& b, bool subtract) {
  if (a.family == Family::any || b.family == Family::any)
    return a.family == Family::number || b.family == Family::number ? Family::number : Family::any;
  if (a.family == b.family && a.family != Family::address) return a.family;
  if (is_moment(a.family) && b.family == Family::duration) return a.family;
  if (a.family == Family::duration && is_moment(b.family)) return b.family;
  refuse(a, subtract ? "-" : "+", b, family_advice(a.family, b.family));
}

// Floats have no exact multiples, so the result is rounded to a nanosecond.
Values as_duration(const Values& nanoseconds) {
  return linear({{1, rounded_to(nanoseconds, 1, Rounding::nearest)}}, Family::duration);
}

}  // namespace

Values add(Values a, Values b, bool subtract) {
  a = as_summand(a, b);
  b = as_summand(b, a);
  require_arithmetic(a);
  require_arithmetic(b);
  if (b.family == Family::months && is_moment(a.family)) return add_months(a, subtract ? negative(b) : b);
  if (a.family == Family::months && is_moment(b.family) && !subtract) return add_months(b, a);
  Family family = family_of_sum(a, b, subtract);
  Values operands[] = {a, b};
  unify_domains(operands);
  if (operands[0].domain == Domain::real) return real_sum(operands[0], operands[1], subtract);
  const int moments = is_moment(family) ? a.moments + (subtract ? -b.moments : b.moments) : 0;
  if (is_moment(family) && moments == 0) family = Family::duration;
  Values sum = linear({{1, std::move(a)}, {subtract ? -1 : 1, std::move(b)}}, family);
  sum.moments = moments;
  return sum;
}

Values negative(const Values& values) {
  require_arithmetic(values);
  if (values.domain == Domain::real) return real_negative(values);
  Values result = linear({{-1, values}}, values.family);
  result.moments = -values.moments;
  return result;
}

Values multiply(Values a, Values b) {
  if (is_length(b.family)) std::swap(a, b);
  const auto is_number = [](Family family) { return family == Family::number || family == Family::any; };
  if (!is_number(b.family) || !(is_number(a.family) || is_length(a.family)))
    refuse(a, "*", b, "Multiply two numbers, or a duration and a number.");
  if (a.family == Family::months && b.domain == Domain::real)
    refuse(a, "*", b, "Months come in whole numbers.");
  if (a.family == Family::duration && b.domain == Domain::real)
    return as_duration(real_product(to_real(a), b));
  // Null times a number may stand for a duration as well as for a number.
  const bool untyped = !is_length(a.family) && (a.family == Family::any || b.family == Family::any);
  const Family family = untyped ? Family::any : a.family;
  Values operands[] = {std::move(a), std::move(b)};
  unify_domains(operands);
  if (operands[0].domain == Domain::real) return real_product(operands[0], operands[1]);
  return exact_product(operands[0], operands[1], family);
}

Values divide(const Values& a, const Values& b) {
  const auto divides = [](Family family) {
    return family == Family::number || family == Family::duration || family == Family::any;
  };
  if (!divides(a.family) || !divides(b.family) ||
      (a.family == Family::number && b.family == Family::duration))
    refuse(a, "/", b, "Divide a number by a number, or a duration by a duration or a number.");
  if (a.family != Family::duration || b.family != Family::number)
    return real_quotient(to_real(a), to_real(b));
  if (b.domain == Domain::exact && b.is_finite_constant() && b.constant != 0)
    return linear({{1 / b.constant, a}}, Family::duration);
  return as_duration(real_quotient(to_real(a), to_real(b)));
}

Values absolute(const Values& values) {
  if (values.domain == Domain::real) return real_absolute(values);
  return exact_absolute(is_length(values.family) ? values : require_number(values, "abs"));
}

Values round_number(const Values& values, Rounding rounding, int digits) {
  if (values.domain == Domain::exact) return rounded_to(values, power_of_ten(-digits), rounding);
  const double scale = std::pow(10.0, std::abs(digits));
  const auto round = [=](double x) {
    if (!std::isfinite(x)) return x;
    const double rounded =
        digits < 0 ? round_double(x / scale, rounding) * scale : round_double(x * scale, rounding) / scale;
    if (std::isfinite(rounded)) return rounded;
    return digits < 0 ? 0.0 : x;
  };
  return map_real(fmt::format("round {} {}", static_cast<int>(rounding), digits), values, values.precision,
                  round);
}

void check_moments(const Values& sum) {
  if (sum.moments == 0 || sum.moments == 1) return;
  fail(
      ErrorKind::type, "types-incomparable",
      "{} adds two moments, or negates one. Add a duration to a moment, or subtract one moment from another.",
      sum.description());
}

}  // namespace condjoin::ops
