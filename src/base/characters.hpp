// The small steps of every parser and printer of text.
#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace condjoin {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Whether a byte of UTF-8 belongs to the same character as the byte before it.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

// `word` is in lower case, and the ASCII letters of `text` are in any.
inline bool equals_in_any_case(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word,
                            [](char any, char lower) { return absl::ascii_tolower(any) == lower; });
}

// These two remove `wanted` from one end of `rest`, and say whether it was there.
inline bool take_front(std::string_view& rest, char wanted) {
  if (!rest.starts_with(wanted)) return false;
  rest.remove_prefix(1);
  return true;
}

inline bool take_back(std::string_view& rest, char wanted) {
  if (!rest.ends_with(wanted)) return false;
  rest.remove_suffix(1);
  return true;
}

// Removes the digits at the front of `rest`, which may be none, and returns them.
inline std::string_view take_digits(std::string_view& rest) {
  size_t count = 0;
  while (count < rest.size() && is_digit(rest[count])) ++count;
  const std::string_view digits(rest.data(), count);
  rest.remove_prefix(count);
  return digits;
}

// Appends `text` between two marks, with each mark inside it doubled, as CSV and SQL have it.
inline void append_quoted(std::string_view text, char mark, std::string& out) {
  out += mark;
  for (const char c : text) {
    if (c == mark) out += c;
    out += c;
  }
  out += mark;
}

}  // namespace condjoin
