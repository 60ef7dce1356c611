#include "keys/typing.hpp"

#include "arrow/metadata.hpp"
#include "base/error.hpp"
#include "keys/constants.hpp"

namespace condjoin {
namespace {

bool is_typed(const std::optional<Column>& column) {
  return column && column->type().values().kind != Kind::null;
}
bool is_point(Family family) {
  return family == Family::time || family == Family::local_time || family == Family::instant;
}

Family family_of(const Column& column) {
  const Type& type = column.type().values();
  switch (type.kind) {
    case Kind::date:
      return Family::local_time;
    case Kind::timestamp:
      return type.zone.empty() ? Family::local_time : Family::instant;
    case Kind::time:
      return Family::time;
    case Kind::duration:
      return Family::duration;
    case Kind::string:
    case Kind::binary:
      return Family::text;
    case Kind::other:
      fail(ErrorKind::type, "types-incomparable",
           "Column '{}' ({}) cannot be compared. Use a column of numbers, times or strings.", column.name,
           type.describe());
    default:
      return Family::number;
  }
}

const char* family_name(Family family) {
  constexpr const char* kNames[] = {"missing",
                                    "a number",
                                    "a duration",
                                    "a time of day",
                                    "a date or a time without a zone",
                                    "a time with a zone",
                                    "text",
                                    "a category"};
  return kNames[static_cast<int>(family)];
}

const char* advice(Family a, Family b) {
  const auto either = [=](Family family) { return a == family || b == family; };
  if (either(Family::instant) && either(Family::local_time))
    return "Give both a zone, or neither; in a constant, write the offset: '2024-01-31 00:00+00:00'.";
  if (either(Family::number) && either(Family::text))
    return "Cast one to the other's type; write a number without quotes, and a string with them.";
  if (either(Family::number)) return "Give a length of time its unit, as in 30d, and put a date in quotes.";
  return "Cast one to the other's type.";
}

int precision_of(const Type& type) {
  return type.kind != Kind::floating || type.width == 8 ? 53 : type.width == 4 ? 24 : 11;
}

// Numbers add up, and so do durations; a moment takes durations, and two moments differ by one.
Family family_of_sum(const std::vector<Family>& families, const std::vector<Summand>& summands,
                     std::string_view text) {
  Family result = Family::any;
  int moments = 0;
  bool untyped = false;
  for (size_t i = 0; i < families.size(); ++i) {
    const Family family = families[i];
    untyped |= family == Family::any;
    if (family == Family::any) continue;
    if (family == Family::text && (families.size() > 1 || summands[i].subtracted)) {
      fail(ErrorKind::type, "types-incomparable",
           "{} does arithmetic on text. Cast the column to a number or a time.", text);
    }
    const bool offset =
        (is_point(result) && family == Family::duration) || (result == Family::duration && is_point(family));
    if (result != Family::any && result != family && !offset) {
      fail(ErrorKind::type, "types-incomparable", "{} combines {} with {}. {}", text, family_name(result),
           family_name(family), advice(result, family));
    }
    if (!is_point(result)) result = family;
    if (is_point(family)) moments += summands[i].subtracted ? -1 : 1;
  }
  if (untyped && result != Family::number) return Family::any;
  if (is_point(result) && moments != 0 && moments != 1) {
    fail(ErrorKind::type, "types-incomparable",
         "{} adds two moments, or negates one. Add a duration to a moment, or subtract one moment from "
         "another.",
         text);
  }
  return is_point(result) && moments == 0 ? Family::duration : result;
}

// Constants leave the sum, and the rest is put in the largest unit that all its parts are multiples of.
void finish_exact(Values& values) {
  std::erase_if(values.summands, [&](const Summand& summand) {
    if (summand.column || summand.fallback.state != kFinite) return false;
    values.constant += summand.subtracted ? -summand.fallback.number : summand.fallback.number;
    return true;
  });
  if (values.summands.size() == 1 && values.summands[0].column && values.summands[0].fallback.number == 0) {
    values.unit = unit_of(values.summands[0].column->type().values());
    values.summands[0].factor = values.summands[0].subtracted ? -1 : 1;
    return;
  }
  Rational unit = 0;
  for (const Summand& summand : values.summands) {
    if (summand.column)
      unit =
          common_unit(common_unit(unit, unit_of(summand.column->type().values())), summand.fallback.number);
  }
  if (unit != 0) values.unit = unit;
  for (Summand& summand : values.summands) {
    const Rational step = summand.subtracted ? -values.unit : values.unit;
    if (summand.column) summand.factor = numerator(unit_of(summand.column->type().values()) / step);
    summand.fallback_ticks = numerator(summand.fallback.number / step);
  }
}

// The sum is taken from left to right, each step in the widest float so far. A constant takes that type too.
void finish_real(Values& values, int partner_precision) {
  const auto first = std::ranges::find_if(values.summands,
                                          [](const Summand& summand) { return summand.column.has_value(); });
  values.precision =
      first == values.summands.end() ? partner_precision : precision_of(first->column->type().values());
  for (Summand& summand : values.summands) {
    const int own = summand.column ? precision_of(summand.column->type().values()) : values.precision;
    summand.precision = values.precision = std::max(values.precision, own);
    const double by_state[] = {round_to_precision(static_cast<double>(summand.fallback.number), own), NAN,
                               -INFINITY, INFINITY};
    summand.fallback_real = by_state[summand.fallback.state];
  }
}

bool is_uuid_against_text(const Values& uuid, const Values& text) {
  if (uuid.family != Family::text || text.family != Family::text) return false;
  const auto& bytes = uuid.summands[0].column;
  const auto& other = text.summands[0].column;
  return bytes && is_uuid(bytes->type().values()) && (!other || other->type().values().kind == Kind::string);
}

std::string signature_of(const Values& values, bool by_category) {
  std::string signature = fmt::format("{}{}", static_cast<int>(values.domain), by_category);
  for (const Summand& summand : values.summands) {
    const std::string_view name = summand.column ? std::string_view(summand.column->name) : "";
    signature += fmt::format("|{}{}{}:{}", summand.subtracted, summand.column.has_value(), name.size(), name);
    if (summand.fallback.state == kMissing) continue;
    signature += fmt::format("?{},{},{}:{}", int{summand.fallback.state}, summand.fallback.number.str(),
                             summand.fallback.text.size(), summand.fallback.text);
  }
  return signature;
}

}  // namespace

bool ResolvedOperand::has_typed_column() const { return std::ranges::any_of(columns, is_typed); }

Values bind_values(const ResolvedOperand& resolved, const Values* partner, bool as_real) {
  Values values{.rows = resolved.rows, .description = resolved.text};
  Family context = partner ? partner->family : Family::any;
  for (const auto& column : resolved.columns) {
    if (is_typed(column) && is_point(family_of(*column))) context = family_of(*column);
  }
  std::vector<Family> families;
  const bool takes_partners_float =
      !resolved.has_typed_column() && partner && partner->domain == Domain::real;
  for (size_t i = 0; i < resolved.columns.size(); ++i) {
    const Term& term = resolved.operand.terms[i];
    Summand& summand = values.summands.emplace_back(Summand{.subtracted = term.subtracted});
    Family& family = families.emplace_back(Family::any);
    if (is_typed(resolved.columns[i])) {
      summand.column = resolved.columns[i];
      family = family_of(*summand.column);
      as_real |= summand.column->type().values().kind == Kind::floating;
    }
    if (!term.literal) continue;
    Constant constant = evaluate(*term.literal, summand.column ? family : context);
    if (family != Family::any && constant.family != Family::any && family != constant.family) {
      fail(ErrorKind::type, "types-incomparable", "In {}, the column is {} and the constant is {}. {}",
           resolved.text, family_name(family), family_name(constant.family), advice(family, constant.family));
    }
    if (family == Family::any) family = constant.family;
    summand.fallback = std::move(constant.value);
    as_real |= takes_partners_float && term.literal->form == Literal::Form::fraction;
  }
  values.family =
      resolved.by_category ? Family::category : family_of_sum(families, values.summands, resolved.text);
  if (families.size() == 1 && values.summands[0].column && !resolved.by_category) {
    values.description += fmt::format(" ({})", values.summands[0].column->type().describe());
  }
  if (values.family == Family::text ||
      (values.family == Family::any && context == Family::text && families.size() == 1)) {
    values.domain = Domain::text;
  } else if (as_real) {
    values.domain = Domain::real;
    finish_real(values, partner && partner->precision ? partner->precision : 53);
  } else {
    finish_exact(values);
  }
  values.signature = signature_of(values, resolved.by_category);
  if (values.domain == Domain::real) values.signature += std::to_string(values.precision);
  return values;
}

Values bind_column(const Column& column, bool as_real) {
  return bind_values({flat_operand(Expr::column(Side::left, column.name)), {column}, column.size()}, nullptr,
                     as_real);
}

void require_comparable(const Values& a, const Values& b) {
  if (is_uuid_against_text(a, b) || is_uuid_against_text(b, a)) {
    fail(ErrorKind::type, "types-incomparable",
         "{} and {} cannot be compared, since a UUID is 16 bytes and not its text. Cast one to the other's "
         "type.",
         a.description, b.description);
  }
  const bool same_kind = a.family == b.family || a.family == Family::any || b.family == Family::any;
  if (same_kind && (a.domain == Domain::text) == (b.domain == Domain::text)) return;
  fail(ErrorKind::type, "types-incomparable", "{} is {}, and {} is {}, so they cannot be compared. {}",
       a.description, family_name(a.family), b.description, family_name(b.family),
       advice(a.family, b.family));
}

}  // namespace condjoin
