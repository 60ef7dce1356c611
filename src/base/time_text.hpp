// The one parser of dates, times of day, durations and UTC offsets written as text. Each function reads the
// whole of its text, which has no spaces around it, or gives nothing. Abseil supplies the calendar.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace condjoin {

inline constexpr int64_t kNanosecondsInSecond = 1'000'000'000;
inline constexpr int64_t kSecondsInDay = 86'400;

// A count of seconds without rounding: whole + 0.fraction.
struct Seconds {
  int64_t whole = 0;
  std::string_view fraction;  // the digits as written, any number of them; it points into the text

  // The first nine digits of the fraction.
  int64_t nanoseconds() const;
};

// 9:30, 09:30:15.25 or 9:30 PM, since midnight. It is less than 24 hours.
std::optional<Seconds> read_time_of_day(std::string_view text);

struct Duration {
  bool negative = false;
  Seconds length;
};

// Hours of any number, then minutes and perhaps seconds: 24:00, 28:00:00 or -1:30. Also with the days that
// Python and pandas print: "1 day, 4:00:00" and "1 days 04:00:00". Also ISO 8601's PT1.5S and P1DT2H30M.
std::optional<Duration> read_duration(std::string_view text);

// Z, UTC, +02, +0200 or -03:30, in seconds east of UTC.
std::optional<int> read_utc_offset(std::string_view text);

// A date, or a date and a time.
struct Moment {
  Seconds local;              // since 1970 on the clock that was written, before the offset is taken off
  std::optional<int> offset;  // seconds east of UTC
  bool has_time = false;

  // Whole seconds since 1970: in UTC if there is an offset.
  int64_t seconds() const { return local.whole - offset.value_or(0); }
};

// 2024-01-31, perhaps with a time after a T or a space, and then perhaps an offset. A year outside 0000 to
// 9999 has a sign.
std::optional<Moment> read_iso_moment(std::string_view text);

enum class DayOrder { day_first, month_first };

// A date in any usual spelling, with its time and offset if it has them. The text alone may not say which day
// it is, so `resolve` takes what the rest of the file or the user says.
struct WrittenMoment {
  // 2024-01-31, 2024/1/31, 2024.01.31, 31/01/24, 31-Jan-2024, 31JAN2024, Wed, January 31st, 2024 or Jan-2024.
  // A month without a day stands for its first day.
  static std::optional<WrittenMoment> read(std::string_view text);

  // A year of two digits is placed in the hundred years that start at `first_year`. Gives nothing if the
  // calendar has no such day.
  std::optional<Moment> resolve(DayOrder order, int first_year) const;

  int64_t year = 0;
  int month = 1;  // month and day as if the day came first
  int day = 1;
  bool has_short_year = false;  // of two digits
  bool has_open_order = false;  // day and month are both numbers, and come before the year
  bool is_dotted = false;       // as in 31.01.2024, where by custom the day comes first
  bool is_year_first = false;
  bool is_iso = false;
  // It is as likely a code, a version or a number: 20240131, 2024-01, 10-11-12, 1.2.24 or Jan-24.
  bool may_be_code = false;
  Moment time;  // as if the day were 1970-01-01
};

}  // namespace condjoin
