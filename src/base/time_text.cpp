// Recursive descent over a Scanner, in time linear in the text. A `take_` function consumes the front of the
// text. To try a reading that may fail, it works on a copy of the scanner, and keeps the copy on success.
#include "base/time_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>

#include <algorithm>
#include <span>

#include "base/characters.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};
constexpr std::string_view kNarrowSpace = "\u202f";  // newer systems print it before AM and PM

// Later years overflow 64-bit seconds.
constexpr int64_t kLastYear = 292'000'000'000;
constexpr int kMostYearDigits = 12;
constexpr int kMostHourDigits = 6;  // of a duration

// A run of digits, or the name of a month, or neither.
struct Component {
  int64_t value = 0;
  int digits = 0;
  bool is_name = false;

  explicit operator bool() const { return digits > 0 || is_name; }
  bool is_short() const { return digits == 1 || digits == 2; }
  bool is_year() const { return digits == 2 || digits == 4; }
};

// What is left of a text. Each method takes something from its front, if it is there.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  bool take(char wanted) { return take_front(rest_, wanted); }

  // `word` is in lower case, and the text in any.
  bool take_word(std::string_view word) {
    if (!begins_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Component number(int most_digits) {
    Component component;
    for (; component.digits < most_digits && is_digit(peek()); ++component.digits) {
      component.value = component.value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return component;
  }

  std::string_view digits() { return take_digits(rest_); }

  // One of `names`, whole or cut to three letters or more. Its value counts from 1.
  Component name(std::span<const std::string_view> names) {
    size_t letters = 0;
    while (absl::ascii_isalpha(peek(letters))) ++letters;
    constexpr size_t kShortestName = 3;
    if (letters < kShortestName) return {};
    for (size_t i = 0; i < names.size(); ++i) {
      if (letters > names[i].size() || !begins_with(names[i].substr(0, letters))) continue;
      rest_.remove_prefix(letters);
      if (rest_.starts_with(". ")) take('.');
      return {.value = static_cast<int64_t>(i + 1), .is_name = true};
    }
    return {};
  }

 private:
  bool begins_with(std::string_view word) const {
    return equals_in_any_case(rest_.substr(0, word.size()), word);
  }

  std::string_view rest_;
};

// Hours, minutes, and perhaps seconds with a fraction. With a `separator` of 0 nothing is between them.
std::optional<Seconds> take_clock(Scanner& text, int most_hour_digits, char separator = ':') {
  const Component hour = text.number(most_hour_digits);
  if (!hour || (separator && !text.take(separator))) return std::nullopt;
  const Component minute = text.number(2);
  if (minute.digits != 2 || minute.value > 59) return std::nullopt;
  Seconds clock{.whole = (hour.value * 60 + minute.value) * 60};
  if (separator ? !text.take(separator) : !is_digit(text.peek())) return clock;
  const Component second = text.number(2);
  if (second.digits != 2 || second.value > 59) return std::nullopt;
  clock.whole += second.value;
  if (text.take('.') || text.take(',')) {
    clock.fraction = text.digits();
    if (clock.fraction.empty()) return std::nullopt;
  }
  return clock;
}

// A clock with AM or PM, or without. It may be 24:00 or later.
std::optional<Seconds> take_time(Scanner& text, char separator = ':') {
  constexpr int64_t kHour = 3600, kHalfDay = 12 * kHour;
  std::optional<Seconds> time = take_clock(text, 2, separator);
  if (!time || text.done()) return time;
  Scanner ahead = text;
  if (!ahead.take(' ')) ahead.take_word(kNarrowSpace);
  const bool is_afternoon = ahead.take_word("pm") || ahead.take_word("p.m.");
  if (!is_afternoon && !ahead.take_word("am") && !ahead.take_word("a.m.")) return time;
  if (time->whole >= kHalfDay + kHour) return std::nullopt;
  time->whole = time->whole % kHalfDay + (is_afternoon ? kHalfDay : 0);
  text = ahead;
  return time;
}

// In seconds east of UTC. A name may have an offset after it, as in GMT+2.
std::optional<int> take_offset(Scanner& text) {
  if ((text.take_word("z") || text.take_word("utc") || text.take_word("gmt")) && text.done()) return 0;
  const bool is_west = text.take('-');
  if (!is_west && !text.take('+')) return std::nullopt;
  const Component hours = text.number(2);
  if (!hours || hours.value > 23) return std::nullopt;
  Component minutes;
  if (text.take(':') || !text.done()) {
    minutes = text.number(2);
    if (minutes.digits != 2 || minutes.value > 59) return std::nullopt;
  }
  const auto seconds = static_cast<int>((hours.value * 60 + minutes.value) * 60);
  return is_west ? -seconds : seconds;
}

// All that follows a date and its separator: a time, and perhaps an offset. 24:00 is the end of the day.
bool take_time_and_offset(Scanner& text, Moment& moment, char separator = ':') {
  const std::optional<Seconds> time = take_time(text, separator);
  if (!time || time->whole > kSecondsInDay) return false;
  if (time->whole == kSecondsInDay && time->nanoseconds() != 0) return false;
  moment.local = *time;
  moment.has_time = true;
  if (text.done()) return true;
  text.take(' ');
  moment.offset = take_offset(text);
  return moment.offset && text.done();
}

// `time` on that day, if the calendar has it.
std::optional<Moment> on_day(int64_t year, int64_t month, int64_t day, Moment time) {
  if (month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const absl::CivilDay date(year, month, day);
  // Abseil turns 31 April into 1 May.
  if (date.day() != day) return std::nullopt;
  time.local.whole += (date - absl::CivilDay(1970, 1, 1)) * kSecondsInDay;
  return time;
}

// What follows the P of an ISO 8601 duration. Months and years have no fixed length, and are not read.
std::optional<Seconds> take_iso_duration(Scanner& text) {
  constexpr int kMostDigits = 12;
  Seconds length;
  bool has_component = false;
  const auto take_component = [&](char unit, int64_t seconds) {
    Scanner ahead = text;
    const Component count = ahead.number(kMostDigits);
    const std::string_view fraction = unit == 'S' && ahead.take('.') ? ahead.digits() : "";
    if (!count || !ahead.take(unit)) return;
    length = {length.whole + count.value * seconds, fraction};
    has_component = true;
    text = ahead;
  };
  take_component('D', kSecondsInDay);
  if (text.take('T')) {
    take_component('H', 3600);
    take_component('M', 60);
    take_component('S', 1);
  }
  return has_component && text.done() ? std::optional(length) : std::nullopt;
}

// Up to four digits, a day such as 31st, or a month's name.
Component take_date_component(Scanner& text) {
  const Component number = text.number(4);
  if (!number) return text.name(kMonths);
  if (number.is_short() && absl::ascii_islower(text.peek())) {
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (text.take_word(ordinal)) break;
    }
  }
  return number;
}

// One of - / . and the space, where a comma and a space count as a space. Otherwise 0.
char take_date_separator(Scanner& text) {
  const char separator = text.peek();
  if (separator != '-' && separator != '/' && separator != '.' && separator != ',' && separator != ' ')
    return 0;
  text.take(separator);
  const bool has_space = text.take(' ');
  return has_space && separator != '.' ? ' ' : separator;
}

bool set_date(WrittenMoment& written, Component year, Component month, Component day) {
  if (!year.is_year() || !(month.is_short() || month.is_name) || !day.is_short()) return false;
  written.year = year.value;
  written.month = static_cast<int>(month.value);
  written.day = static_cast<int>(day.value);
  written.has_short_year = year.digits == 2;
  return true;
}

// A month and a year in either order: Jan-2024, 01/2024, 2024-01.
bool set_month(WrittenMoment& written, Component first, char separator, Component second) {
  constexpr Component kFirstDay{.value = 1, .digits = 1};
  const bool has_name = first.is_name || second.is_name;
  // Without a name, 1.2024 is a fraction, and 10/24 could be a day of October.
  if (!has_name && separator != '-' && separator != '/') return false;
  if (first.digits == 4) {
    written.may_be_code = !has_name;
    return set_date(written, first, second, kFirstDay);
  }
  if (!has_name && second.digits != 4) return false;
  written.may_be_code = second.digits != 4 || first.digits == 1;
  return set_date(written, second, first, kFirstDay);
}

// 20240131, 20240131T1430 or 20240131143005, of which `year` was taken.
bool take_compact_moment(Scanner& text, Component year, WrittenMoment& written) {
  const Component month = text.number(2), day = text.number(2);
  if (day.digits != 2 || !set_date(written, year, month, day)) return false;
  written.may_be_code = !text.take('T');
  if (written.may_be_code && text.done()) return true;
  text.take(' ');
  return take_time_and_offset(text, written.time, text.peek(2) == ':' ? ':' : 0);
}

// The three components of a date, of which `first` was taken, or the two of a month.
bool take_date(Scanner& text, Component first, WrittenMoment& written) {
  const char separator = take_date_separator(text);
  const Component second = take_date_component(text);
  // Only a day and a name can do without separators: 31JAN2024.
  if (!separator) return second.is_name && set_date(written, text.number(4), second, first);
  if (text.done()) return set_month(written, first, separator, second);
  const bool is_third_after_space = text.peek() == ' ' || text.peek(1) == ' ';
  const char second_separator = take_date_separator(text);
  const Component third = text.number(4);
  if (!second_separator) return false;
  // In Jan 31 10:00:05, as system logs have it, the 10 is an hour and the year is left out.
  if (is_third_after_space && third.is_short() && text.peek() == ':') return false;

  if (first.is_name) return set_date(written, third, first, second);
  if (!second.is_name && (separator != second_separator || separator == ' ' || separator == ','))
    return false;
  if (first.digits == 4) {
    written.is_iso = separator == '-' && second.digits == 2 && third.digits == 2;
    return set_date(written, first, second, third);
  }
  written.has_open_order = !second.is_name;
  written.is_dotted = separator == '.';
  if (written.has_open_order && third.digits == 2) {
    const bool is_like_version = written.is_dotted && first.digits + second.digits < 4;
    written.may_be_code = text.done() && (separator == '-' || is_like_version);
  }
  return set_date(written, third, second, first);
}

}  // namespace

int64_t Seconds::nanoseconds() const {
  if (fraction.empty()) return 0;
  int64_t value = 0;
  for (size_t place = 0; place < 9; ++place)
    value = value * 10 + (place < fraction.size() ? fraction[place] - '0' : 0);
  return value;
}

std::optional<Seconds> read_time_of_day(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Seconds> time = take_time(scanner);
  if (!time || !scanner.done() || time->whole >= kSecondsInDay) return std::nullopt;
  return time;
}

std::optional<Duration> read_duration(std::string_view text) {
  constexpr int kMostDayDigits = 4;
  Scanner scanner(text);
  const bool negative = scanner.take('-');
  if (scanner.take('P')) {
    const std::optional<Seconds> length = take_iso_duration(scanner);
    return length ? std::optional(Duration{negative, *length}) : std::nullopt;
  }
  int64_t days = 0;
  // In "-1 days +23:00:00" the sign is that of the days alone, so days are read only without one.
  Scanner ahead = scanner;
  if (const Component count = ahead.number(kMostDayDigits); count && !negative && ahead.take_word(" day")) {
    ahead.take('s');
    ahead.take(',');
    days = count.value;
    if (ahead.done()) return Duration{.length = {.whole = days * kSecondsInDay}};
    if (!ahead.take(' ')) return std::nullopt;
    scanner = ahead;
  }
  std::optional<Seconds> length = take_clock(scanner, kMostHourDigits);
  if (!length || !scanner.done()) return std::nullopt;
  length->whole += days * kSecondsInDay;
  return Duration{negative, *length};
}

std::optional<int> read_utc_offset(std::string_view text) {
  Scanner scanner(text);
  const std::optional<int> offset = take_offset(scanner);
  return scanner.done() ? offset : std::nullopt;
}

std::optional<Moment> read_iso_moment(std::string_view text) {
  Scanner scanner(text);
  const bool is_negative = scanner.take('-');
  const bool has_sign = is_negative || scanner.take('+');
  const Component year = scanner.number(has_sign ? kMostYearDigits : 4);
  if (year.digits < 4 || year.value > kLastYear || !scanner.take('-')) return std::nullopt;
  const Component month = scanner.number(2);
  if (!scanner.take('-')) return std::nullopt;
  const Component day = scanner.number(2);
  Moment time;
  if (!scanner.done()) {
    if (!scanner.take(' ') && !scanner.take_word("t")) return std::nullopt;
    if (!take_time_and_offset(scanner, time)) return std::nullopt;
  }
  return on_day(is_negative ? -year.value : year.value, month.value, day.value, time);
}

std::optional<WrittenMoment> WrittenMoment::read(std::string_view text) {
  Scanner scanner(text);
  if (!is_digit(scanner.peek()) && scanner.name(kWeekdays)) take_date_separator(scanner);
  const Component first = take_date_component(scanner);
  if (!first) return std::nullopt;
  WrittenMoment written{.is_year_first = first.digits == 4};
  if (first.digits == 4 && is_digit(scanner.peek()))
    return take_compact_moment(scanner, first, written) ? std::optional(written) : std::nullopt;
  if (!take_date(scanner, first, written)) return std::nullopt;
  if (scanner.done()) return written;
  // Web servers' logs and SAS put a colon before the time.
  scanner.take(',');
  if (!scanner.take(' ') && !scanner.take_word("t") && !scanner.take(':')) return std::nullopt;
  while (scanner.take(' ')) continue;
  return take_time_and_offset(scanner, written.time) ? std::optional(written) : std::nullopt;
}

std::optional<Moment> WrittenMoment::resolve(DayOrder order, int first_year) const {
  int64_t full_year = year;
  if (has_short_year) {
    full_year += first_year - first_year % 100;
    if (full_year < first_year) full_year += 100;
  }
  if (has_open_order && order == DayOrder::month_first) return on_day(full_year, day, month, time);
  return on_day(full_year, month, day, time);
}

}  // namespace condjoin
