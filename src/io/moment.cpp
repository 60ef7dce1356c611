#include <chrono>

#include "base/error.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};

// A run of digits, or a month's name, which has no digits. A value of -1 is neither.
struct Part {
  int value = -1;
  int digits = 0;
  bool is_name() const { return value > 0 && digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
};

class Reader {
 public:
  explicit Reader(std::string_view cell) : rest_(trim_spaces(cell)) {}

  bool done() const { return rest_.empty(); }

  // The next character if it is one of `choices`, otherwise 0.
  char take(std::string_view choices) {
    for (const char c : choices) {
      if (!rest_.starts_with(c)) continue;
      rest_.remove_prefix(1);
      return c;
    }
    return 0;
  }

  bool take_word(std::string_view word) {
    if (rest_.size() < word.size() || lowercase(rest_.substr(0, word.size())) != word) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Part digits(int most) {
    Part part{0, 0};
    for (; part.digits < most && !done() && rest_[0] >= '0' && rest_[0] <= '9'; ++part.digits) {
      part.value = part.value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return part.digits > 0 ? part : Part{};
  }

  Part date_part() {
    if (const Part number = digits(4); number.digits > 0) return number;
    size_t letters = 0;
    while (letters < rest_.size() && (rest_[letters] | 32) >= 'a' && (rest_[letters] | 32) <= 'z') ++letters;
    const std::string word = lowercase(rest_.substr(0, letters));
    for (int month = 0; month < 12 && letters >= 3; ++month) {
      if (!kMonths[month].starts_with(word)) continue;
      rest_.remove_prefix(letters);
      if (rest_.starts_with(". ")) take(".");
      return {month + 1, 0};
    }
    return {};
  }

  char date_separator() {
    const char separator = take("-/., ");
    return separator && take(" ") && separator != '.' ? ' ' : separator;
  }

  // Days since 1970.
  std::optional<int64_t> date(DayOrder order) {
    const Part a = date_part();
    const char separator = a.value < 0 ? 0 : date_separator();
    if (!separator) return {};
    const Part b = date_part();
    const char second_separator = date_separator();
    const Part c = date_part();
    const bool named = a.is_name() || b.is_name();
    if (!second_separator) return {};
    if (!named && (separator != second_separator || separator == ' ' || separator == ',')) return {};
    if (a.digits == 4) return days(a, b, c);
    // Version numbers and codes look like 1.2.24 and 10-11-12.
    if (!named && c.digits == 2 && separator != '/' && (separator == '-' || a.digits + b.digits < 4))
      return {};
    const bool month_first = a.is_name() || (!named && separator != '.' && order == DayOrder::month_first);
    return month_first ? days(c, a, b) : days(c, b, a);
  }

  // Nanoseconds since midnight.
  std::optional<int64_t> clock() {
    int64_t hour = digits(2).value;
    if (hour < 0 || !take(":")) return {};
    const Part minute = digits(2);
    const Part second = take(":") ? digits(2) : Part{0, 2};
    if (minute.digits != 2 || second.digits != 2 || minute.value > 59 || second.value > 59) return {};
    Part fraction = take(".,") ? digits(9) : Part{0, 9};
    if (fraction.value < 0) return {};
    for (; fraction.digits < 9; ++fraction.digits) fraction.value *= 10;
    if (!take(" ")) take_word("\u202f");
    if (const bool afternoon = take_word("pm"); afternoon || take_word("am")) {
      if (hour > 12) return {};
      hour = hour % 12 + (afternoon ? 12 : 0);
    }
    if (hour > 23) return {};
    return ((hour * 60 + minute.value) * 60 + second.value) * kNanosecondsInSecond + fraction.value;
  }

  // Seconds east of UTC.
  std::optional<int64_t> offset() {
    take(" ");
    if ((take("Zz") || take_word("utc") || take_word("gmt")) && done()) return 0;
    const char sign = take("+-");
    const int hours = digits(2).value;
    const int minutes = take(":") || !done() ? digits(2).value : 0;
    if (!sign || hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return {};
    return (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
  }

 private:
  static std::optional<int64_t> days(Part year, Part month, Part day) {
    if ((year.digits != 2 && year.digits != 4) || !day.is_short()) return {};
    if (!month.is_short() && !month.is_name()) return {};
    // As in POSIX strptime, 69 is 1969 and 68 is 2068.
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
    const auto date = std::chrono::year(year.value) / month.value / day.value;
    if (!date.ok()) return {};
    return std::chrono::sys_days(date).time_since_epoch().count();
  }

  std::string_view rest_;
};

}  // namespace

std::optional<Moment> read_moment(std::string_view cell, DayOrder order) {
  Reader reader(cell);
  const auto days = reader.date(order);
  if (!days) return {};
  Moment moment{.seconds = *days * 86400};
  if (reader.done()) return moment;
  reader.take(",");
  if (!reader.take("Tt ")) return {};
  const auto clock = reader.clock();
  if (!clock) return {};
  moment.has_clock = true;
  moment.seconds += *clock / kNanosecondsInSecond;
  moment.nanoseconds = *clock % kNanosecondsInSecond;
  if (reader.done()) return moment;
  const auto offset = reader.offset();
  if (!offset || !reader.done()) return {};
  moment.zoned = true;
  moment.seconds -= *offset;
  return moment;
}

std::optional<int64_t> read_clock(std::string_view cell) {
  Reader reader(cell);
  const auto clock = reader.clock();
  return reader.done() ? clock : std::nullopt;
}

}  // namespace condjoin
