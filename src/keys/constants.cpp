#include "keys/constants.hpp"

#include <re2/re2.h>

#include <chrono>

#include "base/error.hpp"
#include "expr/tokens.hpp"

namespace condjoin {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

// Digits, with an optional point and exponent.
Rational parse_number(std::string_view text) {
  const size_t mark = text.find_first_of("eE");
  int exponent = mark == std::string_view::npos ? 0 : std::stoi(std::string(text.substr(mark + 1)));
  BigInt digits;
  bool after_point = false;
  for (const char c : text.substr(0, mark)) {
    exponent -= after_point;
    after_point |= c == '.';
    if (c != '.') digits = digits * 10 + (c - '0');
  }
  return exponent == 0 ? Rational(digits) : digits * power_of_ten(exponent);
}

std::optional<Rational> parse_time_of_day(const std::string& text) {
  static const RE2 kPattern(R"((\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,18})?))?)");
  int hour = 0, minute = 0;
  std::string seconds;
  if (!RE2::FullMatch(text, kPattern, &hour, &minute, &seconds) || hour > 23) return std::nullopt;
  return (parse_number(seconds) + (hour * 60 + minute) * 60) * kSecond;
}

std::optional<Constant> parse_moment(const std::string& text) {
  static const RE2 kPattern(
      R"((\d{4})-(\d\d?)-(\d\d?)(?:[Tt ]([\d:.]+) ?(?:([Zz]|UTC)|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?)");
  int year = 0;
  unsigned month = 0, day = 0;
  std::string clock, utc, sign, hours, minutes;
  if (!RE2::FullMatch(text, kPattern, &year, &month, &day, &clock, &utc, &sign, &hours, &minutes))
    return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  const std::optional<Rational> time = clock.empty() ? Rational(0) : parse_time_of_day(clock);
  if (!date.ok() || !time) return std::nullopt;
  const Rational offset = (parse_number(hours) * 60 + parse_number(minutes)) * (sign == "-" ? -60 : 60);
  const int64_t midnight = std::chrono::sys_days(date).time_since_epoch().count() * int64_t{86400};
  return Constant{utc.empty() && sign.empty() ? Family::local_time : Family::instant,
                  {kFinite, (midnight - offset) * kSecond + *time}};
}

}  // namespace

Constant evaluate(const Literal& literal, Family context) {
  using Form = Literal::Form;
  if (literal.form == Form::infinity) return {Family::any, {literal.negative ? kLowest : kHighest}};
  if (literal.form != Form::text) {
    const bool is_duration = literal.form == Form::duration;
    const int64_t scale =
        (is_duration ? find_unit(literal.unit)->nanoseconds : 1) * (literal.negative ? -1 : 1);
    return {is_duration ? Family::duration : Family::number, {kFinite, parse_number(literal.text) * scale}};
  }
  if (context == Family::time) {
    if (const auto time = parse_time_of_day(literal.text)) return {Family::time, {kFinite, *time}};
    fail(ErrorKind::type, "types-incomparable",
         "'{}' is not a time of day. Write it as '14:30' or '14:30:05.25'.", literal.text);
  }
  if (context == Family::local_time || context == Family::instant) {
    if (auto moment = parse_moment(literal.text)) return std::move(*moment);
    fail(ErrorKind::type, "types-incomparable",
         "'{}' is not a date. Write it as '2024-01-31', '2024-01-31 14:30:05' or '2024-01-31 14:30+01:00'.",
         literal.text);
  }
  return {Family::text, {.state = kFinite, .text = literal.text}};
}

}  // namespace condjoin
