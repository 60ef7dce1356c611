// Numbers written as text.
#pragma once

#include <charconv>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

namespace condjoin {

// The nearest double to "-12", "+1.5", ".5", "5e-8", "inf" or "NaN", with or without spaces around it.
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

// A number exactly as written, of any length.
class ExactNumber {
 public:
  // `text` is something that parse_number reads, other than NaN.
  explicit ExactNumber(std::string_view text);

  std::strong_ordering operator<=>(const ExactNumber& other) const;
  bool operator==(const ExactNumber&) const = default;

 private:
  // The value is sign_ * 0.digits_ * 10^exponent_, with no zero at either end of digits_.
  int sign_ = 1;
  int64_t exponent_ = 0;
  std::string digits_;
};

}  // namespace condjoin
