#include "base/error_message.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "condjoin/error.hpp"

namespace condjoin {
namespace {

// Characters whose UTF-8 differs only in the last byte: `lead`, and then a byte from `first` to `last`.
struct CharacterRange {
  std::string_view lead;
  unsigned char first, last;
  unsigned first_code_point;
};

// The control characters other than a line feed, and the marks that reorder text.
constexpr CharacterRange kUnprintable[] = {
    {"", 0x00, 0x09, 0x00},     {"", 0x0B, 0x1F, 0x0B},           {"", 0x7F, 0x7F, 0x7F},
    {"\xC2", 0x80, 0x9F, 0x80}, {"\xE2\x80", 0xAA, 0xAE, 0x202A}, {"\xE2\x81", 0xA6, 0xA9, 0x2066},
};

std::string spelled_out(unsigned code_point) {
  if (code_point == '\t') return "\\t";
  if (code_point == '\r') return "\\r";
  if (code_point <= 0xFF) return fmt::format("\\x{:02x}", code_point);
  return fmt::format("\\u{:04x}", code_point);
}

// Appends the first byte of `text`, or its first character if that is unprintable. Returns the bytes taken.
size_t append_printable(std::string_view text, std::string& out) {
  for (const CharacterRange& range : kUnprintable) {
    if (text.size() <= range.lead.size() || !text.starts_with(range.lead)) continue;
    const auto byte = static_cast<unsigned char>(text[range.lead.size()]);
    if (byte < range.first || byte > range.last) continue;
    out += spelled_out(range.first_code_point + (byte - range.first));
    return range.lead.size() + 1;
  }
  out += text.front();
  return 1;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) text.remove_prefix(append_printable(text, out));
  return out;
}

std::string error_message(std::string_view code, std::string_view detail) {
  return fmt::format("[{0}] {1}\nFor more, run: condjoin help {0}", code, printable(detail));
}

Error::Error(ErrorKind kind, std::string code, std::string detail)
    : std::runtime_error(error_message(code, detail)),
      kind_(kind),
      code_(std::move(code)),
      detail_(std::move(detail)) {}

}  // namespace condjoin
