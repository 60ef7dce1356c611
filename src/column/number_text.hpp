// Numbers written as text.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

namespace condjoin {

// The nearest double to "-12", "+1.5", ".5", "5e-8", "inf" or "NaN", with or without spaces around it.
std::optional<double> parse_number(std::string_view text);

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
