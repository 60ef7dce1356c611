#include "expr/typing.hpp"

#include "arrow/metadata.hpp"
#include "base/error.hpp"
#include "expr/constants.hpp"
#include "expr/real_math.hpp"

namespace condjoin {

const char* family_name(Family family) {
  switch (family) {
    case Family::any:
      return "null or infinite";
    case Family::number:
      return "a number";
    case Family::duration:
      return "a duration";
    case Family::months:
      return "a number of months";
    case Family::time:
      return "a time of day";
    case Family::local_time:
      return "a date or a time without a zone";
    case Family::instant:
      return "a time with a zone";
    case Family::text:
      return "text";
    case Family::category:
      return "a category";
    case Family::address:
      return "an address";
  }
  return "";
}

const char* family_advice(Family a, Family b) {
  const auto either = [=](Family family) { return a == family || b == family; };
  if (either(Family::months))
    return "Months differ in length, so add them to a date, as in r.t <= l.t + 3mo.";
  if (either(Family::address)) return "Read text as an address with ip(), as in ip(l.a) <= ip(r.last).";
  if (either(Family::instant) && either(Family::local_time))
    return "Give both a zone, or neither; in a constant, write the offset: '2024-01-31 00:00+00:00'.";
  if (either(Family::number) && either(Family::text))
    return "Cast one to the other's type; write a number without quotes, and a string with them.";
  if (either(Family::number)) return "Give a length of time its unit, as in 30d, and put a date in quotes.";
  return "Cast one to the other's type.";
}

bool is_moment(Family family) {
  return family == Family::time || family == Family::local_time || family == Family::instant;
}

namespace ops {
namespace {

Values untyped_as_text(const Values& values) {
  Values result = text_shape(make_type("U"));
  result.may_be_lowest = values.may_be_lowest;
  result.may_be_highest = values.may_be_highest;
  result.reader = Values::ReadText([](Inputs in, const RowBlock& block, StringBlock& out) {
    const Scratch<ExactBlock> ticks;
    in[0]->read(block, *ticks);
    std::fill_n(out.texts, block.count, std::string_view());
    for (size_t i = 0; i < block.count; ++i) out.states[i] = ticks->state(i);
  });
  return node(std::move(result), "as text", {values});
}

[[noreturn]] void refuse(const Values& values, std::string_view user, std::string_view needed,
                         std::string_view advice) {
  fail(ErrorKind::type, "types-incomparable", "{} needs {}, and {} is {}. {}", user, needed,
       values.description(), family_name(values.family), advice);
}

void require_same_family(const Values& a, const Values& b) {
  if (a.family == b.family || a.family == Family::any || b.family == Family::any) return;
  fail(ErrorKind::type, "types-incomparable", "{} is {}, and {} is {}, so they cannot be compared. {}",
       a.description(), family_name(a.family), b.description(), family_name(b.family),
       family_advice(a.family, b.family));
}

bool is_uuid_against_text(const Values& uuid, const Values& text) {
  return uuid.column && is_uuid(uuid.column->type().values()) && text.type->kind == Kind::string &&
         (text.column || text.is_finite_constant());
}

// A time of day is the duration since midnight.
bool is_clock_length(Family family) { return family == Family::time || family == Family::duration; }

}  // namespace

Values adapted(const Values& values, Family family) {
  if (values.family == Family::any && family == Family::text) return untyped_as_text(values);
  const bool is_string = values.family == Family::text && values.is_constant();
  if (is_string && (is_moment(family) || family == Family::duration)) return read_as_time(values, family);
  return values;
}

Values require_text(const Values& values, std::string_view user) {
  if (values.family != Family::text && values.family != Family::any)
    refuse(values, user, "text", "Cast it to a string; in a file, read it with --type NAME=text.");
  return adapted(values, Family::text);
}

Values require_number(const Values& values, std::string_view user) {
  if (values.family == Family::number || values.family == Family::any) return values;
  refuse(values, user, "a number",
         values.family == Family::duration ? "Divide it by a duration, as in x / 1h." : "Cast it to one.");
}

Values require_boolean(const Values& values, std::string_view user) {
  const bool is_null = values.family == Family::any && !values.may_be_lowest && !values.may_be_highest;
  if (values.is_boolean() || is_null) return values;
  refuse(values, user, "true or false", "Compare it with something, as in x > 0, or test it with `is null`.");
}

Values require_date(const Values& values, std::string_view user) {
  Values date = adapted(values, Family::local_time);
  if (date.family == Family::local_time || date.family == Family::instant || date.family == Family::any)
    return date;
  refuse(values, user, "a date or a timestamp", "Cast it to one.");
}

void make_comparable(Values& a, Values& b) {
  if (is_uuid_against_text(a, b) || is_uuid_against_text(b, a)) {
    fail(ErrorKind::type, "types-incomparable",
         "{} and {} cannot be compared, since a UUID is 16 bytes and not its text. Cast one to the other's "
         "type.",
         a.description(), b.description());
  }
  a = adapted(a, b.family);
  b = adapted(b, a.family);
  if (!is_clock_length(a.family) || !is_clock_length(b.family)) require_same_family(a, b);
  if (a.scalar.is_fraction && b.domain == Domain::real) a = to_real_like(a, b.precision);
  if (b.scalar.is_fraction && a.domain == Domain::real) b = to_real_like(b, a.precision);
}

void unify(std::span<Values> operands) {
  // A text constant may yet turn out to be a time, so anything else that has a family leads.
  Values leader = operands[0];
  for (const Values& operand : operands) {
    const bool undecided =
        leader.family == Family::any || (leader.family == Family::text && leader.is_constant());
    if (undecided && operand.family != Family::any) leader = operand;
  }
  for (Values& operand : operands) {
    operand = adapted(operand, leader.family);
    require_same_family(leader, operand);
  }
  unify_domains(operands);
}

void unify_domains(std::span<Values> operands) {
  if (std::ranges::count(operands, Domain::real, &Values::domain) == 0) return;
  int precision = 0;
  for (const Values& operand : operands) precision = std::max(precision, operand.precision);
  for (Values& operand : operands) operand = to_real_like(operand, precision);
}

}  // namespace ops
}  // namespace condjoin
