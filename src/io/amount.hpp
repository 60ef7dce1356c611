// Numbers as people and spreadsheets write them: $11,600.00, 11.600,00 €, (40.00), 40,00-, 3,00,001 or 59%.
// Reading one respells it plainly, and base/number_text.hpp gives the value.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/number_text.hpp"

namespace condjoin {

enum class DecimalMark { point, comma };

class Amount {
 public:
  // Digits may be grouped by the other mark, a space or an apostrophe. A cell that is not read gives nothing.
  static std::optional<Amount> read(std::string_view cell, DecimalMark mark);

  // The plain spelling: "-11600.00", or "59e-2" for 59%.
  std::string_view text() const { return {text_.data(), size_}; }
  // It points into this object.
  NumberText number() const { return NumberText::read(text()).value_or(NumberText{}); }
  // The sign or code as written, or nothing.
  const std::string& currency() const { return currency_; }
  bool is_percentage() const { return is_percentage_; }

 private:
  static constexpr size_t kLongestCell = 120;

  void append(std::string_view text) { size_ += text.copy(&text_[size_], text.size()); }
  bool append_ungrouped(std::string_view& rest, DecimalMark mark);

  // Beyond the cell, it has room for a minus sign and a percentage's exponent.
  std::array<char, kLongestCell + 8> text_;
  size_t size_ = 0;
  std::string currency_;
  bool is_percentage_ = false;
};

// Whether the text starts as numbers do: with a digit, a sign or a currency sign.
bool begins_like_number(std::string_view cell);

}  // namespace condjoin
