#include "expr/result_type.hpp"

#include <fmt/format.h>

#include "base/time_text.hpp"

namespace condjoin {
namespace {

bool is_multiple(const Rational& value, const Rational& unit) { return denominator(value / unit) == 1; }

TypePtr number_type(const Rational& grain, std::span<const Values> sources) {
  bool has_decimal = false, has_wide_decimal = false, has_uint64 = false, has_signed = false;
  for (const Values& source : sources) {
    const Type& type = *source.type;
    if (source.is_constant()) continue;
    has_decimal |= type.kind == Kind::decimal;
    has_wide_decimal |= type.width > sizeof(Int128);
    has_uint64 |= type.kind == Kind::unsigned_integer && type.width == sizeof(uint64_t);
    has_signed |= type.kind == Kind::signed_integer;
  }
  const bool is_whole = denominator(grain) == 1;
  if (is_whole && !has_decimal && !has_uint64) return make_type("l");
  if (is_whole && !has_decimal && !has_signed) return make_type("L");
  const int digits = has_wide_decimal ? kDecimal256Digits : kDecimal128Digits;
  int scale = 0;
  while (scale < digits && !is_multiple(grain, power_of_ten(-scale))) ++scale;
  return make_type(decimal_format(digits, scale));
}

// Arrow's letter for the coarsest of milli-, micro- and nanoseconds that holds the values and the sources.
char unit_letter(const Rational& grain, std::span<const Values> sources) {
  Rational unit = grain;
  for (const Values& source : sources) {
    if (!source.is_constant() && source.type->tick_ns > 0) unit = common_unit(unit, source.type->tick_ns);
  }
  if (is_multiple(unit, 1'000'000)) return 'm';
  return is_multiple(unit, 1'000) ? 'u' : 'n';
}

TypePtr moment_type(Family family, const Rational& grain, std::span<const Values> sources) {
  bool has_date = false, has_timestamp = false;
  std::string zone = family == Family::instant ? "UTC" : "";
  for (const Values& source : sources) {
    has_date |= source.type->kind == Kind::date;
    has_timestamp |= source.type->kind == Kind::timestamp;
  }
  const auto is_zoned_column = [](const Values& source) {
    return !source.is_constant() && !source.type->zone.empty();
  };
  if (const auto zoned = std::ranges::find_if(sources, is_zoned_column); zoned != sources.end())
    zone = zoned->type->zone;
  if (has_date && !has_timestamp && is_multiple(grain, kSecondsInDay * kNanosecondsInSecond))
    return make_type("tdD");
  return make_type(fmt::format("ts{}:{}", unit_letter(grain, sources), zone));
}

}  // namespace

TypePtr result_type(Family family, const Rational& grain, std::span<const Values> sources) {
  switch (family) {
    case Family::any:
      return make_type("n");
    case Family::duration:
      return make_type(fmt::format("tD{}", unit_letter(grain, sources)));
    case Family::time:
      return make_type(unit_letter(grain, sources) == 'n' ? "ttn" : "ttu");
    case Family::local_time:
    case Family::instant:
      return moment_type(family, grain, sources);
    default:
      return number_type(grain, sources);
  }
}

}  // namespace condjoin
