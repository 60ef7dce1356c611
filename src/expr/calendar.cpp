#include "expr/calendar.hpp"

#include <chrono>

#include "base/error.hpp"
#include "base/floor_division.hpp"
#include "base/quote.hpp"
#include "base/time_text.hpp"
#include "expr/arithmetic.hpp"
#include "expr/result_type.hpp"
#include "expr/typing.hpp"
#include "kernels/text_form.hpp"

namespace condjoin::ops {
namespace {

// The calendar repeats every 400 years, which lets std::chrono's years of 16 bits serve for any year.
constexpr int64_t kDaysInEra = 146'097;
constexpr int64_t kYearsInEra = 400;
constexpr int64_t kNanosecondsInDay = kSecondsInDay * kNanosecondsInSecond;
// Within these, no count of seconds below overflows.
constexpr size_t kMostSecondBits = 60;
constexpr size_t kMostMonthBits = 36;

struct Date {
  int64_t months;  // since January of the year 0
  unsigned day;
};

Date date_at(int64_t days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(floor_remainder(days, kDaysInEra)))};
  const int64_t year = int{date.year()} + floor_divide(days, kDaysInEra) * kYearsInEra;
  return {year * 12 + unsigned{date.month()} - 1, unsigned{date.day()}};
}

// A day past the end of its month is the month's last.
int64_t days_at(const Date& date) {
  const int64_t year = floor_divide(date.months, 12);
  const auto month = std::chrono::year(static_cast<int>(floor_remainder(year, kYearsInEra))) /
                     std::chrono::month(static_cast<unsigned>(floor_remainder(date.months, 12)) + 1);
  const std::chrono::day day = std::min(std::chrono::day(date.day), (month / std::chrono::last).day());
  return std::chrono::sys_days(month / day).time_since_epoch().count() +
         floor_divide(year, kYearsInEra) * kDaysInEra;
}

// Converts between seconds since 1970 in UTC and on a wall clock.
class WallClock {
 public:
  explicit WallClock(const Values& moment) {
    if (moment.family == Family::instant && moment.type->zone != "UTC") zone_ = load_zone(moment.type->zone);
  }

  bool is_zoned() const { return zone_.has_value(); }
  int64_t to_wall(int64_t seconds) const {
    return zone_ ? seconds + zone_->At(absl::FromUnixSeconds(seconds)).offset : seconds;
  }
  // A time that the clock skips or shows twice is taken as the later of the two instants that it could be.
  int64_t from_wall(int64_t wall) const {
    if (!zone_) return wall;
    const absl::TimeZone::TimeInfo found = zone_->At(absl::CivilSecond(1970) + wall);
    return absl::ToUnixSeconds(std::max(found.pre, found.post));
  }

 private:
  std::optional<absl::TimeZone> zone_;
};

void read_within(const Values& values, const RowBlock& block, size_t bits, ExactBlock& out) {
  values.read(block, out);
  out.shrink(block.count);
  if (out.bits(block.count) <= bits) return;
  fail(ErrorKind::overflow, "arithmetic-overflow",
       "A time is billions of years away, which is beyond the calendar. For no limit, use null and "
       "coalesce(t, inf).");
}

// As ticks, even if the moment is a constant.
Values whole_seconds(const Values& moment) {
  return in_unit(rounded_to(moment, kNanosecondsInSecond, Rounding::down), kNanosecondsInSecond);
}

// A node whose ticks are function(the moment's whole seconds). An infinite moment stays so if the result is a
// moment too, and otherwise gives null.
template <class Function>
Values map_seconds(std::string_view name, Values shape, const Values& moment, Function function) {
  const bool keeps_infinities = is_moment(shape.family) && shape.family != Family::time;
  shape.may_be_lowest = keeps_infinities && moment.may_be_lowest;
  shape.may_be_highest = keeps_infinities && moment.may_be_highest;
  shape.reader = Values::ReadExact([=](Inputs in, const RowBlock& block, ExactBlock& out) {
    read_within(*in[0], block, kMostSecondBits, out);
    for (size_t i = 0; i < block.count; ++i) {
      if (out.state(i) == kFinite) {
        out.narrow[i] = function(out.narrow[i]);
      } else if (!keeps_infinities) {
        out.states[i] = kMissing;
      }
    }
  });
  return node(std::move(shape), name, {whole_seconds(moment)});
}

Values shape_in(Family family, int64_t unit, const Values& source) {
  return exact_shape(family, result_type(family, unit, {&source, 1}), unit);
}

// `wall` is in seconds since 1970 on the wall clock.
int64_t part_of(int64_t wall, DatePart part) {
  const int64_t days = floor_divide(wall, kSecondsInDay);
  switch (part) {
    case DatePart::year:
      return floor_divide(date_at(days).months, 12);
    case DatePart::month:
      return floor_remainder(date_at(days).months, 12) + 1;
    case DatePart::day:
      return date_at(days).day;
    case DatePart::hour:
      return floor_remainder(wall, kSecondsInDay) / 3600;
    case DatePart::isodow:
      return floor_remainder(days + 3, 7) + 1;  // 1970 began on a Thursday
  }
  return 0;
}

// Exactly one of the lengths is set.
struct Period {
  std::string_view name;
  int64_t months = 0, days = 0, nanoseconds = 0;
};

constexpr Period kPeriods[] = {{.name = "year", .months = 12},
                               {.name = "quarter", .months = 3},
                               {.name = "month", .months = 1},
                               {.name = "week", .days = 7},
                               {.name = "day", .days = 1},
                               {.name = "hour", .nanoseconds = 3600 * kNanosecondsInSecond},
                               {.name = "minute", .nanoseconds = 60 * kNanosecondsInSecond},
                               {.name = "second", .nanoseconds = kNanosecondsInSecond},
                               {.name = "millisecond", .nanoseconds = 1'000'000},
                               {.name = "microsecond", .nanoseconds = 1'000}};

const Period& find_period(std::string_view given) {
  std::string name = lowercase(given);
  if (name.ends_with('s')) name.pop_back();
  std::vector<std::string> names;
  for (const Period& period : kPeriods) {
    if (period.name == name) return period;
    names.emplace_back(period.name);
  }
  fail(ErrorKind::value, "condition-syntax", "date_trunc knows no period {}.{}", quote(given),
       suggestion(given, names));
}

int64_t first_day(const Period& period, int64_t days) {
  if (period.days > 0) return days - floor_remainder(days + 3, period.days);  // weeks start on Monday
  const int64_t months = date_at(days).months;
  return days_at({months - floor_remainder(months, period.months), 1});
}

}  // namespace

Values add_months(const Values& moment, const Values& months) {
  require_date(moment, "Adding months");
  check_moments(moment);
  if (denominator(grain_of(months)) != 1) {
    fail(ErrorKind::type, "types-incomparable",
         "{} is not a whole number of months. Write the rest in days, as in 1mo15d.", months.description());
  }
  const WallClock clock(moment);
  // The result is the moment plus a shift, which leaves it its fraction of a second and its unit.
  const int64_t seconds_in_tick = clock.is_zoned() ? 1 : kSecondsInDay;
  Values shift = shape_in(Family::duration, seconds_in_tick * kNanosecondsInSecond, moment);
  shift.reader = Values::ReadExact([=](Inputs in, const RowBlock& block, ExactBlock& out) {
    const Scratch<ExactBlock> added;
    read_within(*in[0], block, kMostSecondBits, out);
    read_within(*in[1], block, kMostMonthBits, *added);
    out.spell_out_states(block.count);
    for (size_t i = 0; i < block.count; ++i) {
      const int64_t seconds = std::exchange(out.narrow[i], 0);
      out.states[i] = added->state(i) == kFinite ? kFinite : kMissing;
      if (added->narrow[i] == 0) continue;
      const int64_t wall = clock.to_wall(seconds), days = floor_divide(wall, kSecondsInDay);
      const Date date = date_at(days);
      const int64_t more_days = days_at({date.months + added->narrow[i], date.day}) - days;
      out.narrow[i] =
          clock.is_zoned() ? clock.from_wall(wall + more_days * kSecondsInDay) - seconds : more_days;
    }
  });
  shift = node(std::move(shift), "months", {whole_seconds(moment), in_unit(months, 1)});
  return linear({{1, moment}, {1, std::move(shift)}}, moment.family);
}

Values date_of(const Values& moment) {
  const Values date = require_date(moment, "date");
  return map_seconds("date", exact_shape(Family::local_time, make_type("tdD"), kNanosecondsInDay), date,
                     [clock = WallClock(date)](int64_t seconds) {
                       return floor_divide(clock.to_wall(seconds), kSecondsInDay);
                     });
}

Values time_of_day(const Values& moment) {
  if (moment.family == Family::time) return moment;
  const bool is_clock_text = moment.is_constant() && read_time_of_day(moment.scalar.text);
  if (is_clock_text) return adapted(moment, Family::time);
  const Values date = require_date(moment, "time");
  const Values to_midnight =
      map_seconds("to midnight", shape_in(Family::duration, kNanosecondsInSecond, date), date,
                  [clock = WallClock(date)](int64_t seconds) {
                    return floor_remainder(clock.to_wall(seconds), kSecondsInDay) - seconds;
                  });
  return linear({{1, date}, {1, to_midnight}}, Family::time);
}

Values date_part(const Values& moment, DatePart part) {
  const bool of_clock = part == DatePart::hour && moment.family == Family::time;
  const Values date = of_clock ? moment : require_date(moment, "A part of a date");
  return map_seconds(
      fmt::format("part {}", static_cast<int>(part)), exact_shape(Family::number, make_type("l")), date,
      [clock = WallClock(date), part](int64_t seconds) { return part_of(clock.to_wall(seconds), part); });
}

Values start_of(std::string_view period_name, const Values& moment) {
  const Period& period = find_period(period_name);
  Values date = require_date(moment, "date_trunc");
  if (date.family == Family::any) return date;
  const WallClock clock(date);
  const bool within_day = period.nanoseconds > 0;
  if (within_day && (!clock.is_zoned() || period.nanoseconds <= kNanosecondsInSecond))
    return rounded_to(date, period.nanoseconds, Rounding::down);
  const int64_t unit = clock.is_zoned() ? kNanosecondsInSecond : kNanosecondsInDay;
  return map_seconds(fmt::format("start of {}", period.name), shape_in(date.family, unit, date), date,
                     [=](int64_t seconds) {
                       const int64_t wall = clock.to_wall(seconds);
                       if (within_day)
                         return seconds - floor_remainder(wall, period.nanoseconds / kNanosecondsInSecond);
                       const int64_t day = first_day(period, floor_divide(wall, kSecondsInDay));
                       return clock.is_zoned() ? clock.from_wall(day * kSecondsInDay) : day;
                     });
}

}  // namespace condjoin::ops
