#include "base/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

namespace condjoin {
namespace {

constexpr int64_t kInfiniteExponent = int64_t{1} << 60;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Without what std::from_chars refuses: spaces and a plus sign.
std::string_view bare(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = bare(text);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (problem == std::errc()) return value;
  const bool negative = text.starts_with('-');
  const double size = ExactNumber(text.substr(negative)) > ExactNumber("1") ? INFINITY : 0;
  return negative ? -size : size;
}

ExactNumber::ExactNumber(std::string_view text) {
  text = bare(text);
  if (text.starts_with('-')) {
    sign_ = -1;
    text.remove_prefix(1);
  }
  if (!is_digit(text.front()) && text.front() != '.') {
    exponent_ = kInfiniteExponent;
    return;
  }
  const size_t mark = std::min({text.find('e'), text.find('E'), text.size()});
  const std::string_view mantissa = text.substr(0, mark), power = text.substr(mark);
  for (const char c : power) {
    if (is_digit(c)) exponent_ = std::min(exponent_ * 10 + (c - '0'), kInfiniteExponent / 16);
  }
  if (power.find('-') != std::string_view::npos) exponent_ = -exponent_;
  std::ranges::copy_if(mantissa, std::back_inserter(digits_), is_digit);
  const size_t zeros = digits_.find_first_not_of('0');
  if (zeros == std::string::npos) {
    sign_ = 0;
    exponent_ = 0;
    digits_.clear();
    return;
  }
  exponent_ += static_cast<int64_t>(std::min(mantissa.find('.'), mantissa.size()) - zeros);
  digits_ = digits_.substr(zeros, digits_.find_last_not_of('0') + 1 - zeros);
}

std::strong_ordering ExactNumber::operator<=>(const ExactNumber& other) const {
  if (sign_ != other.sign_) return sign_ <=> other.sign_;
  const auto own = std::tie(exponent_, digits_), theirs = std::tie(other.exponent_, other.digits_);
  return sign_ < 0 ? theirs <=> own : own <=> theirs;
}

}  // namespace condjoin
