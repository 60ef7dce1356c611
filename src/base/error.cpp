#include "base/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace condjoin {
namespace {

constexpr size_t kComparedLength = 64;
constexpr size_t kListedChoices = 12;

// Levenshtein distance, by the Wagner-Fischer table with one row kept. O(a.size() * b.size()).
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i + 1);
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (a[i] != b[j])});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

Error out_of_memory() {
  return {ErrorKind::memory, "out-of-memory",
          "An allocation failed. Free some memory, or work on fewer rows at a time."};
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string suggestion(std::string_view given, std::span<const std::string> choices) {
  if (choices.empty()) return "";
  const std::string wanted = lowercase(given.substr(0, kComparedLength));
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, wanted.size() / 2) + 1;
  for (const std::string& choice : choices) {
    const size_t distance = edit_distance(wanted, lowercase(choice.substr(0, kComparedLength)));
    if (distance < least) {
      least = distance;
      nearest = &choice;
    }
  }
  if (nearest) return fmt::format(" Did you mean '{}'?", *nearest);
  const auto listed = choices.first(std::min(choices.size(), kListedChoices));
  return fmt::format(" Choose from '{}'{}.", fmt::join(listed, "', '"),
                     listed.size() < choices.size() ? " and others" : "");
}

size_t choose_option(std::string_view option, std::string_view given, std::span<const std::string> choices) {
  const auto found = std::find(choices.begin(), choices.end(), lowercase(given));
  if (found == choices.end()) {
    fail(ErrorKind::value, "option-invalid", "{} cannot be '{}'. Use one of: {}.", option, given,
         fmt::join(choices, ", "));
  }
  return found - choices.begin();
}

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string byte_size(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits[unit]);
}

}  // namespace condjoin
