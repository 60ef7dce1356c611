#include <algorithm>

#include "base/error.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

bool take(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

std::string_view leading_group_separator(std::string_view rest, DecimalMark mark) {
  const std::string_view separators[] = {
      mark == DecimalMark::point ? "," : ".", " ", "'", kNoBreakSpace, "\u202f", "\u2019"};
  for (const std::string_view separator : separators) {
    if (rest.starts_with(separator)) return separator;
  }
  return {};
}

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return word.size() == cell.size() && word == lowercase(cell); });
}

}  // namespace

std::string_view trim_spaces(std::string_view text) {
  while (take(text, " ") || take(text, "\t") || take(text, kNoBreakSpace)) continue;
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(kNoBreakSpace)) {
    text.remove_suffix(text.ends_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  }
  return text;
}

bool means_missing(std::string_view cell) {
  return is_one_of(trim_spaces(cell),
                   {"", "na", "n/a", "#n/a", "null", "none", "nan", "nat", "-", ".", "\\n"});
}

std::optional<bool> read_boolean(std::string_view cell) {
  if (is_one_of(trim_spaces(cell), {"true"})) return true;
  if (is_one_of(trim_spaces(cell), {"false"})) return false;
  return {};
}

int Number::take_digits(std::string_view& rest) {
  int count = 0;
  for (; !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; rest.remove_prefix(1), ++count) push(rest[0]);
  return count;
}

bool Number::take_whole(std::string_view& rest, DecimalMark mark) {
  const size_t zeros = std::min(rest.find_first_not_of('0'), rest.size());
  rest.remove_prefix(zeros);
  whole_digits = take_digits(rest);
  if (whole_digits == 0 && zeros > 0) push('0');
  if (rest.empty() || zeros > 0 || whole_digits == 0 || whole_digits > 3) return true;
  const std::string_view separator = leading_group_separator(rest, mark);
  for (; !separator.empty() && take(rest, separator); whole_digits += 3) {
    if (take_digits(rest) != 3) return false;
  }
  return true;
}

std::optional<Number> Number::read(std::string_view cell, DecimalMark mark) {
  std::string_view rest = trim_spaces(cell);
  Number number;
  if (rest.size() >= number.text_.size()) return {};
  if (take(rest, "-") || take(rest, "\u2212")) {
    number.push('-');
  } else {
    take(rest, "+");
  }
  if (is_one_of(rest, {"inf", "infinity"})) {
    for (const char c : {'i', 'n', 'f'}) number.push(c);
    number.scientific = true;
    return number;
  }
  const size_t sign_size = number.size_;
  if (!number.take_whole(rest, mark)) return {};
  const bool has_whole = number.size_ > sign_size;
  if (take(rest, mark == DecimalMark::point ? "." : ",")) {
    number.push('.');
    number.fraction_digits = number.take_digits(rest);
  }
  if (!has_whole && number.fraction_digits == 0) return {};
  if (take(rest, "e") || take(rest, "E")) {
    number.scientific = true;
    number.push('e');
    if (!take(rest, "+") && take(rest, "-")) number.push('-');
    if (number.take_digits(rest) == 0) return {};
  }
  if (!rest.empty()) return {};
  return number;
}

double Number::to_double() const { return parse_number(text()).value_or(0); }

std::optional<Int128> Number::scaled(int scale) const {
  const std::optional<NumberText> number = NumberText::read(text());
  return number && !scientific ? number->scaled(scale) : std::nullopt;
}

}  // namespace condjoin
