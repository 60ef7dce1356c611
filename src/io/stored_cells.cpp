#include "io/stored_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/characters.hpp"
#include "base/column_letters.hpp"
#include "base/number_text.hpp"

namespace condjoin {
namespace {

// Whether the nearest float64 gives the same digits back, when it is written with as many.
bool fits_float(std::string_view number) {
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec != std::errc()) return false;
  if (number.size() <= kDigitsOfFloat64) return true;
  const ExactNumber written(number);
  const size_t digits = written.digits().size();
  if (digits > std::numeric_limits<double>::max_digits10) return false;
  return written == ExactNumber(fmt::to_string(value)) ||
         written == ExactNumber(fmt::format("{:.{}e}", value, digits - 1));
}

Stored type_of_number(std::string_view number) {
  constexpr int64_t kExactInFloat = int64_t{1} << std::numeric_limits<double>::digits;
  int64_t whole = 0;
  const auto [end, problem] = std::from_chars(number.begin(), number.end(), whole);
  if (end != number.end()) return fits_float(number) ? Stored::real : Stored::long_number;
  if (problem != std::errc()) return Stored::long_number;
  return whole >= -kExactInFloat && whole <= kExactInFloat ? Stored::integer : Stored::wide_integer;
}

}  // namespace

bool is_number(Stored type) {
  return type == Stored::integer || type == Stored::wide_integer || type == Stored::real ||
         type == Stored::long_number;
}

Stored type_by_spelling(std::string_view text) {
  constexpr size_t kDateSize = std::string_view("2024-01-15").size();
  if (text.empty()) return Stored::string;
  if (text[0] == '[' || text[0] == '{') return Stored::nested;
  if (text == "true" || text == "false") return Stored::boolean;
  if ((text[0] != '-' && !is_digit(text[0])) || text == "-Infinity") return Stored::string;
  if (text.size() >= kDateSize && text[4] == '-' && text[7] == '-')
    return text.size() == kDateSize ? Stored::date : Stored::timestamp;
  return text.find(':') == std::string_view::npos ? type_of_number(text) : Stored::time;
}

std::string BrokenCell::describe() const {
  return fmt::format("{}{} is {}", letters_of_position(column), row + 1,
                     error.empty() ? "a formula with no stored value" : "the error " + error);
}

void StoredColumn::add(size_t row, Stored type) { rows_end_[static_cast<size_t>(type)] = row + 1; }

void StoredColumn::remember_string(size_t row, std::string_view text) {
  if (type_by_spelling(text) != Stored::string) string_rows_end_[std::string(text)] = row + 1;
}

void StoredColumn::append(const StoredColumn& later, size_t first_row) {
  for (size_t type = 0; type < kStoredTypes; ++type) {
    if (later.rows_end_[type] > 0) rows_end_[type] = first_row + later.rows_end_[type];
  }
}

bool StoredColumn::has_values(size_t first_row) const {
  for (size_t type = 0; type < kStoredTypes; ++type) {
    if (static_cast<Stored>(type) != Stored::string && rows_end_[type] > first_row) return true;
  }
  return false;
}

bool StoredColumn::has_string(std::string_view text, size_t first_row) const {
  const auto found = string_rows_end_.find(text);
  return found != string_rows_end_.end() && found->second > first_row;
}

std::vector<BrokenCell> StoredColumn::broken_cells(size_t first_row) const {
  std::vector<BrokenCell> cells;
  for (const auto& [row, cell] : broken_) {
    if (row >= first_row) cells.push_back(cell);
  }
  return cells;
}

void StoredTypes::add(const StoredCells& cells, size_t column, size_t first_row) {
  if (column >= cells.columns.size()) return;
  const StoredColumn& stored = cells.columns[column];
  columns_.push_back(
      {&stored, first_row, stored.has(Stored::string, first_row) && !stored.has_values(first_row)});
}

bool StoredTypes::has(Stored type) const {
  return std::ranges::any_of(columns_,
                             [&](const FileColumn& each) { return each.column->has(type, each.first_row); });
}

bool StoredTypes::has_only(std::initializer_list<Stored> types) const {
  for (size_t number = 0; number < kStoredTypes; ++number) {
    const auto type = static_cast<Stored>(number);
    if (has(type) && std::ranges::count(types, type) == 0) return false;
  }
  return true;
}

TypePtr StoredTypes::common_type() const {
  using enum Stored;
  if (has_only({string})) return nullptr;
  if (has_only({boolean})) return make_type("b");
  if (has_only({integer, wide_integer})) return make_type("l");
  if (has_only({integer, real})) return make_type("g");
  if (has_only({date})) return make_type("tdD");
  if (has_only({date, timestamp})) return make_type("tsu:");
  if (has_only({time})) return make_type("ttu");
  if (has_only({time, duration})) return make_type("tDu");
  return nullptr;
}

Stored StoredTypes::of(std::string_view cell) const {
  for (const FileColumn& each : columns_) {
    if (each.has_only_strings || each.column->has_string(cell, each.first_row)) return Stored::string;
  }
  const Stored type = type_by_spelling(cell);
  return type == Stored::time && has(Stored::duration) ? Stored::duration : type;
}

std::vector<BrokenCell> StoredTypes::broken_cells() const {
  std::vector<BrokenCell> cells;
  for (const FileColumn& each : columns_)
    std::ranges::move(each.column->broken_cells(each.first_row), std::back_inserter(cells));
  return cells;
}

}  // namespace condjoin
