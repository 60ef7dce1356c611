// An amount is read from the outside in. Typographic spaces and dashes become ASCII; then brackets, signs,
// the currency and a percent sign are peeled off either end, in any order; what is left must be digits.
#include "io/amount.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>

#include "base/characters.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr std::pair<std::string_view, char> kAsciiForms[] = {
    {"\u00a0", ' '}, {"\u2009", ' '}, {"\u202f", ' '}, {"\u2212", '-'}, {"\u2013", '-'}, {"\u2019", '\''}};

constexpr std::string_view kCurrencySigns[] = {"$", "€", "£", "¥",   "¢",   "₹",   "₽", "₩",
                                               "₺", "₪", "₫", "₴",   "₦",   "₱",   "฿",   "₡",
                                               "₲", "₵", "₸", "₼", "₾", "₿", "￥"};
constexpr std::string_view kCurrencyWords[] = {"kr",  "zł", "Kč",  "Ft",  "Rs", "Rp", "Fr",
                                               "lei", "лв", "руб", "грн", "円", "元", "RM"};
constexpr std::string_view kCurrencyCodes[] = {
    "AED", "ARS", "AUD", "BGN", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK", "EGP", "EUR", "GBP",
    "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JPY", "KES", "KRW", "MXN", "MYR", "NGN", "NOK", "NZD", "PHP",
    "PKR", "PLN", "RON", "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "TWD", "UAH", "USD", "VND", "ZAR"};

bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Copies `cell` into `buffer`, which is large enough.
std::string_view with_ascii_forms(std::string_view cell, char* buffer) {
  size_t size = 0;
  while (!cell.empty()) {
    std::pair<std::string_view, char> next{cell.substr(0, 1), cell[0]};
    if (!absl::ascii_isascii(cell[0])) {
      for (const auto& form : kAsciiForms) next = cell.starts_with(form.first) ? form : next;
    }
    buffer[size++] = next.second;
    cell.remove_prefix(next.first.size());
  }
  return {buffer, size};
}

bool could_be_in_currency(char c) { return absl::ascii_isalpha(c) || c == '$' || !absl::ascii_isascii(c); }

// A sign, which may follow a country's letters as in US$ and R$.
bool is_currency_sign(std::string_view word) {
  constexpr size_t kMostCountryLetters = 3;
  const size_t letters = std::ranges::find_if_not(word, absl::ascii_isupper) - word.begin();
  return letters <= kMostCountryLetters && is_among(word.substr(letters), kCurrencySigns);
}

bool is_currency_name(std::string_view word) {
  return is_among(word, kCurrencyWords) || is_among(word, kCurrencyCodes);
}

// A name needs a space or a full stop after it, since CAD001 is a code.
std::string_view take_leading_currency(std::string_view& rest) {
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, could_be_in_currency));
  if (word.empty()) return {};
  std::string_view after = rest.substr(word.size());
  if (!is_currency_sign(word)) {
    const bool is_set_apart = take_front(after, '.') || after.starts_with(' ');
    if (!is_set_apart || !is_currency_name(word)) return {};
  }
  rest = after;
  return word;
}

std::string_view take_trailing_currency(std::string_view& rest) {
  std::string_view before = rest;
  take_back(before, '.');
  const size_t end = before.size();
  while (!before.empty() && could_be_in_currency(before.back())) before.remove_suffix(1);
  const std::string_view word = rest.substr(before.size(), end - before.size());
  if (word.empty() || (!is_currency_sign(word) && !is_currency_name(word))) return {};
  rest = before;
  return word;
}

// What stands around an amount's digits.
struct Dress {
  int signs = 0;  // brackets count as one
  bool negative = false;
  bool is_percentage = false;
  std::string_view currency;

  // Takes one thing off either end. False when there is none.
  bool peel(std::string_view& rest) {
    if (take_front(rest, ' ') || take_back(rest, ' ')) return true;
    if (currency.empty()) {
      currency = take_leading_currency(rest);
      if (currency.empty()) currency = take_trailing_currency(rest);
      if (!currency.empty()) return true;
    }
    if (!is_percentage && take_back(rest, '%')) {
      is_percentage = true;
      return true;
    }
    if (rest == "-") return false;
    // In 40,- and 40.-- the dash stands for no cents.
    if (rest.ends_with(",--") || rest.ends_with(".--")) rest.remove_suffix(1);
    if (rest.ends_with(",-") || rest.ends_with(".-")) return take_back(rest, '-');
    if (take_front(rest, '+')) return note_sign(false);
    if (rest.starts_with('(') && rest.ends_with(')')) {
      rest = rest.substr(1, rest.size() - 2);
      return note_sign(true);
    }
    return (take_front(rest, '-') || take_back(rest, '-')) && note_sign(true);
  }

  bool note_sign(bool is_minus) {
    ++signs;
    negative = is_minus;
    return true;
  }
};

}  // namespace

// The whole part. Groups have three digits; with commas, all but the last may have two, as in India.
bool Amount::append_ungrouped(std::string_view& rest, DecimalMark mark) {
  const std::string_view first = take_digits(rest);
  append(first);
  if (rest.empty() || first.empty() || first.size() > 3 || first[0] == '0') return true;
  const char separator = rest[0];
  if (separator != (mark == DecimalMark::point ? ',' : '.') && separator != ' ' && separator != '\'')
    return true;
  // Both are about the groups between the first and the last.
  bool all_threes = true;
  bool all_twos = separator == ',' && first.size() <= 2;
  rest.remove_prefix(1);
  while (true) {
    const std::string_view group = take_digits(rest);
    append(group);
    if (!take_front(rest, separator)) return group.size() == 3 && (all_threes || all_twos);
    all_threes &= group.size() == 3;
    all_twos &= group.size() == 2;
  }
}

std::optional<Amount> Amount::read(std::string_view cell, DecimalMark mark) {
  Amount amount;
  std::string_view rest = is_accounting_dash(cell) ? "0" : trim_spaces(cell);
  if (rest.size() > kLongestCell) return std::nullopt;
  std::array<char, kLongestCell> buffer;
  rest = with_ascii_forms(rest, buffer.data());

  Dress dress;
  while (dress.peel(rest)) continue;
  if (dress.signs > 1 || (dress.is_percentage && !dress.currency.empty())) return std::nullopt;
  if (rest == "-" && dress.signs == 0 && !dress.currency.empty()) rest = "0";

  if (dress.negative) amount.append("-");
  if (!amount.append_ungrouped(rest, mark)) return std::nullopt;
  if (take_front(rest, mark == DecimalMark::point ? '.' : ',')) {
    amount.append(".");
    amount.append(take_digits(rest));
  }
  if (!rest.empty() && rest[0] != 'e' && rest[0] != 'E') return std::nullopt;
  amount.append(rest);
  if (dress.is_percentage) amount.append("e-2");
  if (!NumberText::read(amount.text())) return std::nullopt;
  amount.currency_ = dress.currency;
  amount.is_percentage_ = dress.is_percentage;
  return amount;
}

bool begins_like_number(std::string_view cell) {
  if (cell.empty()) return false;
  if (absl::ascii_isdigit(cell[0]) || cell[0] == '+' || cell[0] == '-' || cell[0] == '$') return true;
  const auto begins_with = [&](std::string_view sign) { return cell.starts_with(sign); };
  return !absl::ascii_isascii(cell[0]) &&
         (begins_with("\u2212") || std::ranges::any_of(kCurrencySigns, begins_with));
}

}  // namespace condjoin
