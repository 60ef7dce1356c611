#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace condjoin {

inline constexpr std::pair<std::string_view, int64_t> kDurationUnits[] = {{"w", 604'800'000'000'000},
                                                                          {"d", 86'400'000'000'000},
                                                                          {"h", 3'600'000'000'000},
                                                                          {"m", 60'000'000'000},
                                                                          {"s", 1'000'000'000},
                                                                          {"ms", 1'000'000},
                                                                          {"us", 1'000},
                                                                          {"ns", 1}};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

struct Token {
  enum class Form { word, quoted_name, string, number, symbol, end };
  Form form;
  std::string text;  // without quotes, and without a number's unit
  size_t at;
  int64_t unit_ns = 0;
};

// The last token is always `end`.
std::vector<Token> tokenize(std::string_view text);

// Throws `condition-syntax`, showing the text with a caret under byte `at`.
[[noreturn]] void fail_syntax(std::string_view text, size_t at, std::string_view cause);

}  // namespace condjoin
