#include "base/column_letters.hpp"

#include <absl/strings/ascii.h>

namespace condjoin {
namespace {

// The letters are a bijective numeral: A is 1, Z is 26 and AA is 27.
constexpr size_t kAlphabetSize = 26;

}  // namespace

std::optional<size_t> position_of_letters(std::string_view letters, size_t most_letters) {
  if (letters.empty() || letters.size() > most_letters) return std::nullopt;
  size_t number = 0;
  for (const char letter : letters) {
    if (!absl::ascii_isalpha(letter)) return std::nullopt;
    number = number * kAlphabetSize + (absl::ascii_toupper(letter) - 'A' + 1);
  }
  return number - 1;
}

std::string letters_of_position(size_t position) {
  const std::string leading =
      position < kAlphabetSize ? "" : letters_of_position(position / kAlphabetSize - 1);
  return leading + static_cast<char>('A' + position % kAlphabetSize);
}

}  // namespace condjoin
