#include "base/number_text.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/characters.hpp"

namespace condjoin {
namespace {

// Far beyond any number that is stored, and small enough to add a count of digits to.
constexpr int64_t kLargestExponent = 10'000'000'000'000'000;
constexpr int64_t kExponentOfInfinity = INT64_MAX;

// Without what std::from_chars refuses: spaces and a plus sign.
std::string_view bare(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

}  // namespace

std::optional<NumberText> NumberText::read(std::string_view text) {
  std::string_view rest = bare(text);
  NumberText number;
  number.negative = take_front(rest, '-');
  number.whole = take_digits(rest);
  if (take_front(rest, '.')) number.fraction = take_digits(rest);
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  while (number.whole.starts_with('0')) number.whole.remove_prefix(1);
  if (rest.empty()) return number;

  if (!take_front(rest, 'e') && !take_front(rest, 'E')) return std::nullopt;
  const bool is_negative = !take_front(rest, '+') && take_front(rest, '-');
  const std::string_view digits = take_digits(rest);
  if (digits.empty() || !rest.empty()) return std::nullopt;
  for (const char digit : digits)
    number.exponent = std::min(number.exponent * 10 + (digit - '0'), kLargestExponent);
  if (is_negative) number.exponent = -number.exponent;
  number.has_exponent = true;
  return number;
}

std::optional<Int128> NumberText::scaled(int scale) const {
  NumberText kept = *this;
  int64_t shift = power() + scale;
  // Digits that would fall after the point must all be zeros.
  for (; shift < 0 && kept.fraction.ends_with('0'); ++shift) kept.fraction.remove_suffix(1);
  for (; shift < 0 && kept.fraction.empty() && kept.whole.ends_with('0'); ++shift)
    kept.whole.remove_suffix(1);
  while (kept.whole.empty() && kept.fraction.starts_with('0')) kept.fraction.remove_prefix(1);
  const int64_t digit_count = std::ssize(kept.whole) + std::ssize(kept.fraction);
  if (digit_count == 0) return 0;
  if (shift < 0 || digit_count + shift > kMostExactDigits) return std::nullopt;

  Int128 value = digit_count <= kDigitsOfInt64 ? kept.digits<int64_t>() : kept.digits<Int128>();
  for (; shift > 0; --shift) value *= 10;
  return negative ? -value : value;
}

std::optional<double> parse_number(std::string_view text) {
  text = bare(text);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (problem == std::errc()) return value;
  // It is too large or too small for a double.
  const bool negative = text.starts_with('-');
  const double size = ExactNumber(text.substr(negative)) > ExactNumber("1") ? INFINITY : 0;
  return negative ? -size : size;
}

ExactNumber::ExactNumber(std::string_view text) : sign_(bare(text).starts_with('-') ? -1 : 1) {
  const std::optional<NumberText> number = NumberText::read(text);
  if (!number) {
    exponent_ = kExponentOfInfinity;
    return;
  }
  digits_.append(number->whole).append(number->fraction);
  const size_t leading_zeros = digits_.find_first_not_of('0');
  if (leading_zeros == std::string::npos) {
    sign_ = 0;
    digits_.clear();
    return;
  }
  exponent_ = number->exponent + std::ssize(number->whole) - static_cast<int64_t>(leading_zeros);
  digits_ = digits_.substr(leading_zeros, digits_.find_last_not_of('0') + 1 - leading_zeros);
}

std::strong_ordering ExactNumber::operator<=>(const ExactNumber& other) const {
  if (sign_ != other.sign_) return sign_ <=> other.sign_;
  const auto own = std::tie(exponent_, digits_), theirs = std::tie(other.exponent_, other.digits_);
  return sign_ < 0 ? theirs <=> own : own <=> theirs;
}

}  // namespace condjoin
