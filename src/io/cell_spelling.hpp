// Numbers, dates and times as people write them in a cell.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/number_text.hpp"
#include "base/time_text.hpp"

namespace condjoin {

std::string_view trim_spaces(std::string_view text);

// The usual ways to write "no value": blank, NA, N/A, #N/A, null, none, NaN, "-", "." and \N.
bool means_missing(std::string_view cell);

std::optional<bool> read_boolean(std::string_view cell);

// A whole number of up to 18 digits, spelled as it would be printed: no plus sign, padding or "-0".
inline std::optional<int64_t> read_plain_integer(std::string_view cell) {
  return cell.size() - cell.starts_with('-') > 18 ? std::nullopt : read_printed_integer<int64_t>(cell);
}

enum class DecimalMark { point, comma };

// A number without its spaces and group separators, and with a decimal point.
class Number {
 public:
  // Digits may be grouped in threes by the other mark, a space or an apostrophe.
  static std::optional<Number> read(std::string_view cell, DecimalMark mark);

  std::string_view text() const { return {text_.data(), size_}; }
  double to_double() const;
  // The value times 10^scale, if that is whole and has at most 38 digits.
  std::optional<Int128> scaled(int scale) const;

  int whole_digits = 0;     // without leading zeros
  int fraction_digits = 0;  // with trailing zeros
  bool scientific = false;  // it has an exponent, or is infinite

 private:
  void push(char c) { text_[size_++] = c; }
  bool take_whole(std::string_view& rest, DecimalMark mark);
  int take_digits(std::string_view& rest);

  std::array<char, 128> text_;
  size_t size_ = 0;
};

struct CellMoment {
  int64_t seconds = 0;  // since 1970; in UTC if `zoned`
  int64_t nanoseconds = 0;
  bool has_clock = false;
  bool zoned = false;
  bool operator==(const CellMoment&) const = default;
};

// 2024-01-15, 2024/1/15, 15.01.2024, 15/01/24, 15-Jan-2024 or January 15, 2024, with an optional time and
// UTC offset. `order` matters only where day and month are both numbers, come first, and have / or - between.
std::optional<CellMoment> read_moment(std::string_view cell, DayOrder order);

// 9:30, 09:30:15.25 or 9:30 PM, in nanoseconds since midnight.
std::optional<int64_t> read_clock(std::string_view cell);

}  // namespace condjoin
