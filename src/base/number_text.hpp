// The one parser of numbers written as text. It knows the plain spelling only, such as -12, .5 and 5e-8:
// io/amount.hpp takes currency signs and group separators off a cell before it comes here.
#pragma once

#include <charconv>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

namespace condjoin {

// The digits of an Int128, and so of the widest decimal that text is read as.
inline constexpr int kMostExactDigits = 38;
// Every number of this many digits fits the type. Some of one more do too.
inline constexpr int kDigitsOfInt64 = std::numeric_limits<int64_t>::digits10;
inline constexpr int kDigitsOfFloat64 = std::numeric_limits<double>::digits10;

// A finite number split into its parts, which point into the text. Nothing is rounded: its value is
// digits() * 10^power(), negated if `negative`.
struct NumberText {
  bool negative = false;
  std::string_view whole;     // the digits before the point, without leading zeros
  std::string_view fraction;  // the digits after it, with trailing zeros
  bool has_exponent = false;
  int64_t exponent = 0;  // one of more than 16 digits is clamped

  // "-12", "+1.5", ".5", "5." or "5e-8", with or without spaces around it. Not "inf" or "NaN".
  static std::optional<NumberText> read(std::string_view text);

  // All the digits as one integer, without the sign. `Integer` must be wide enough, as BigInt is.
  template <class Integer>
  Integer digits() const {
    Integer value = 0;
    for (const char digit : whole) value = value * 10 + (digit - '0');
    for (const char digit : fraction) value = value * 10 + (digit - '0');
    return value;
  }
  int64_t power() const { return exponent - std::ssize(fraction); }

  // The value times 10^scale, if that is whole and has at most kMostExactDigits digits.
  std::optional<Int128> scaled(int scale) const;
};

// The nearest double to what NumberText reads, or to "inf" or "NaN".
std::optional<double> parse_number(std::string_view text);

// The same for a loop over cells: the usual spellings take one call.
inline bool parse_number(std::string_view text, double& value) {
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem == std::errc() && end == text.data() + text.size()) [[likely]]
    return true;
  const std::optional<double> number = parse_number(text);
  value = number.value_or(0);
  return number.has_value();
}

namespace detail {

// The value of 4 to 8 digits, or UINT64_MAX if one is not a digit. The bytes are loaded into one word and
// joined into pairs, fours and an eight by three multiplications (the "SWAR" parse of fast_float).
inline uint64_t value_of_short_digits(std::string_view digits) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  const size_t unused_bits = 8 * (8 - digits.size());
  const uint64_t head = load_at<uint32_t>(digits.data(), 0);
  const uint64_t tail = load_at<uint32_t>(&digits[digits.size() - 4], 0);
  uint64_t bytes = (head << unused_bits | tail << 32) ^ ('0' * kOnes << unused_bits);
  // A byte is from 0 to 9 if neither it nor its sum with 6 reaches 16.
  if (((bytes | (bytes + 6 * kOnes)) & 0xF0 * kOnes) != 0) return UINT64_MAX;
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF'00FF'00FF'00FF;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000'FFFF'0000'FFFF;
  return (bytes * 10000 + (bytes >> 32)) & UINT32_MAX;
}

}  // namespace detail

// An integer that fits `Integer`, of at most 64 bits, and is spelled as it would be printed: no plus sign,
// padding or "-0". Most cells of most files are such, so this is the hot path.
template <class Integer>
inline std::optional<Integer> read_printed_integer(std::string_view text) {
  constexpr std::string_view kLargest = "18446744073709551615";
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > kLargest.size()) return std::nullopt;
  if (text[0] == '0' && (negative || text.size() > 1)) return std::nullopt;
  if (text.size() == kLargest.size() && text > kLargest) return std::nullopt;
  uint64_t size = 0;
  if (text.size() >= 4) {
    const size_t leading = text.size() < 8 ? text.size() : 8;
    size = detail::value_of_short_digits({text.data(), leading});
    if (size == UINT64_MAX) return std::nullopt;
    text.remove_prefix(leading);
  }
  for (const char c : text) {
    const auto digit = static_cast<unsigned char>(c - '0');
    if (digit > 9) return std::nullopt;
    size = size * 10 + digit;
  }
  const Int128 value = negative ? -Int128{size} : Int128{size};
  if (value != static_cast<Integer>(value)) return std::nullopt;
  return static_cast<Integer>(value);
}

// A number exactly as written, of any length, for comparing.
class ExactNumber {
 public:
  // `text` is something that parse_number reads, other than NaN.
  explicit ExactNumber(std::string_view text);

  std::strong_ordering operator<=>(const ExactNumber& other) const;
  bool operator==(const ExactNumber&) const = default;

  // The value is sign() * 0.digits() * 10^exponent(), with no zero at either end of the digits. Zero and the
  // infinities have none.
  int sign() const { return sign_; }
  const std::string& digits() const { return digits_; }
  int64_t exponent() const { return exponent_; }

 private:
  int sign_ = 1;
  int64_t exponent_ = 0;
  std::string digits_;
};

}  // namespace condjoin
