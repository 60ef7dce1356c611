// The letters by which a spreadsheet names its columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace condjoin {

// 0 for "A" and 26 for "AA", in either case. Nothing for any other text, or for more letters than "ZZZ" has,
// unless `most_letters` allows them.
std::optional<size_t> position_of_letters(std::string_view letters, size_t most_letters = 3);
std::string letters_of_position(size_t position);

}  // namespace condjoin
