// Splits the text of an expression into words, strings, numbers and signs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/characters.hpp"

namespace condjoin {

// The unit of a duration is a fixed length or a number of calendar months.
struct DurationUnit {
  std::string_view name;
  int64_t nanoseconds = 0;
  int months = 0;
};

// Null if `name`, in lower case, is no unit.
const DurationUnit* find_unit(std::string_view name);

inline bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

struct Token {
  enum class Form { word, quoted_name, string, number, parameter, symbol, end };
  Form form;
  std::string text;  // without quotes, a parameter's $ or a number's unit
  size_t at;
  std::string unit;
  bool continues_duration = false;  // the 30m of 1h30m
};

// The last token is always `end`.
std::vector<Token> tokenize(std::string_view text);

// Throws `condition-syntax`, showing the text with a caret under byte `at`.
[[noreturn]] void fail_syntax(std::string_view text, size_t at, std::string_view cause);

}  // namespace condjoin
