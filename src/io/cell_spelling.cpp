#include "io/cell_spelling.hpp"

#include <algorithm>

#include "base/address.hpp"
#include "base/characters.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

// `words` are in lower case, and the cell in any.
bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return equals_in_any_case(cell, word); });
}

}  // namespace

std::string_view trim_spaces(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t') || text.starts_with(kNoBreakSpace))
    text.remove_prefix(text.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(kNoBreakSpace))
    text.remove_suffix(text.ends_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  return text;
}

bool means_missing(std::string_view cell) {
  constexpr size_t kLongestWord = 4;
  const std::string_view word = trim_spaces(cell);
  if (word.size() > kLongestWord || is_accounting_dash(cell)) return false;
  return is_one_of(word, {"", "na", "n/a", "#n/a", "null", "none", "nan", "nat", "-", ".", "\\n"});
}

std::optional<bool> read_boolean(std::string_view cell) {
  const std::string_view word = trim_spaces(cell);
  if (is_one_of(word, {"true"})) return true;
  if (is_one_of(word, {"false"})) return false;
  return std::nullopt;
}

std::optional<int> read_infinity(std::string_view cell) {
  std::string_view word = trim_spaces(cell);
  const int sign = word.starts_with('-') ? -1 : 1;
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  return is_one_of(word, {"inf", "infinity", "\u221e"}) ? std::optional(sign) : std::nullopt;
}

std::optional<Address> Address::read(std::string_view cell) {
  constexpr UInt128 kMappedIpv4 = UInt128{0xFFFF} << kIpv4Bits;
  const std::optional<WrittenAddress> written = WrittenAddress::read(trim_spaces(cell));
  if (!written) return std::nullopt;
  return Address{written->bits == kIpv4Bits ? kMappedIpv4 | written->number : written->number};
}

}  // namespace condjoin
