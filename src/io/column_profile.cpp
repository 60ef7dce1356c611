#include "io/column_profile.hpp"

#include <algorithm>
#include <numeric>

#include "io/cell_spelling.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

constexpr auto kPoint = static_cast<size_t>(DecimalMark::point);

void keep_first(std::string& example, std::string_view cell) {
  if (example.empty()) example = cell;
}

// Notes what `cell` shows, given whether each of the two readings has a value and whether those differ.
void weigh(Evidence& evidence, std::string_view cell, bool has_first, bool has_second, bool differ) {
  if (has_first && has_second) {
    if (differ) keep_first(evidence.either, cell);
  } else if (has_first || has_second) {
    keep_first(evidence.only[has_first ? 0 : 1], cell);
  }
}

Digits digits_of(const NumberText& number, bool has_written_exponent) {
  constexpr int64_t kMoreThanAnyType = 1000;
  const auto clamped = [=](int64_t count) {
    return static_cast<int>(std::clamp<int64_t>(count, 0, kMoreThanAnyType));
  };
  Digits digits{.whole = clamped(std::ssize(number.whole) + number.exponent),
                .fraction = clamped(-number.power()),
                .has_exponent = has_written_exponent};
  if (!has_written_exponent) digits.written_whole = digits.whole;
  if (digits.whole > kDigitsOfInt64) {
    const std::optional<Int128> value = number.scaled(0);
    digits.beyond_int64 = !value || *value > INT64_MAX || *value < INT64_MIN;
  }
  return digits;
}

}  // namespace

std::optional<size_t> Evidence::shown() const {
  if (only[0].empty() == only[1].empty()) return std::nullopt;
  return only[0].empty() ? 1 : 0;
}

void Evidence::merge(const Evidence& later) {
  keep_first(only[0], later.only[0]);
  keep_first(only[1], later.only[1]);
  keep_first(either, later.either);
}

void Digits::merge(const Digits& other) {
  whole = std::max(whole, other.whole);
  fraction = std::max(fraction, other.fraction);
  written_whole = std::max(written_whole, other.written_whole);
  has_exponent |= other.has_exponent;
  beyond_int64 |= other.beyond_int64;
}

Digits NumberProfile::digits(DecimalMark mark) const {
  Digits all{.whole = longest_integer, .written_whole = longest_integer};
  all.merge(others[static_cast<size_t>(mark)]);
  return all;
}

void NumberProfile::add_currency(const std::string& currency, std::string_view cell) {
  if (currency.empty() || currency == currencies[0] || !currencies[1].empty()) return;
  const size_t slot = currencies[0].empty() ? 0 : 1;
  currencies[slot] = currency;
  currency_cells[slot] = cell;
}

bool NumberProfile::add(std::string_view cell) {
  // The common case needs no second reading: a point before one, two or four digits cannot be grouping.
  if (const auto plain = NumberText::read(cell);
      plain && !plain->fraction.empty() && plain->fraction.size() != 3) {
    keep_first(marks.only[kPoint], cell);
    others[kPoint].merge(digits_of(*plain, plain->has_exponent));
    has_others = true;
    return true;
  }
  const std::optional<Amount> by_point = Amount::read(cell, DecimalMark::point);
  const bool has_mark = cell.find_first_of(".,") != std::string_view::npos;
  if (!by_point && !has_mark) return false;
  const std::array read{by_point, has_mark ? Amount::read(cell, DecimalMark::comma) : by_point};
  if (!read[0] && !read[1]) return false;
  weigh(marks, cell, read[0].has_value(), read[1].has_value(),
        read[0] && read[1] && read[0]->text() != read[1]->text());
  for (size_t mark = 0; mark < read.size(); ++mark) {
    const std::optional<Amount>& amount = read[mark];
    if (!amount) continue;
    const NumberText number = amount->number();
    others[mark].merge(digits_of(number, number.has_exponent && !amount->is_percentage()));
    add_currency(amount->currency(), cell);
  }
  has_others = true;
  has_dress |= !by_point || by_point->text() != cell;
  return true;
}

void NumberProfile::merge(const NumberProfile& later) {
  marks.merge(later.marks);
  longest_integer = std::max(longest_integer, later.longest_integer);
  for (size_t i = 0; i < 2; ++i) {
    others[i].merge(later.others[i]);
    add_currency(later.currencies[i], later.currency_cells[i]);
  }
  has_others |= later.has_others;
  has_dress |= later.has_dress;
}

bool is_far(const Moment& moment) {
  constexpr int64_t kStartOf1678 = -9'214'560'000, kStartOf2262 = 9'214'646'400;
  return moment.seconds() < kStartOf1678 || moment.seconds() >= kStartOf2262;
}

bool MomentProfile::add(std::string_view cell, const WrittenMoment& written) {
  std::optional<Moment> moment = written.resolve(DayOrder::day_first, kUsualFirstYear);
  if (written.has_open_order) {
    const std::optional<Moment> month_first = written.resolve(DayOrder::month_first, kUsualFirstYear);
    const bool differ = moment && month_first && written.day != written.month;
    weigh(orders, cell, moment.has_value(), month_first.has_value(), differ);
    has_undotted_doubt |= differ && !written.is_dotted;
    if (!moment) moment = month_first;
  }
  if (!moment) return false;
  // Spreadsheets put these years in the 1900s, and POSIX in the 2000s.
  constexpr int64_t kFirstDoubtfulYear = 30, kLastDoubtfulYear = 68;
  if (written.has_short_year && written.year >= kFirstDoubtfulYear && written.year <= kLastDoubtfulYear)
    keep_first(doubtful_year, cell);
  if (written.may_be_code && !written.is_year_first) ++codes;
  has_others |= !written.is_iso || moment->has_time;
  has_year_last |= !written.is_year_first;
  has_time |= moment->has_time;
  has_offset |= moment->offset.has_value();
  // A fraction of only zeros gives npos + 1, which is 0.
  const auto digits = static_cast<int>(moment->local.fraction.find_last_not_of('0') + 1);
  fraction_digits = std::max(fraction_digits, digits);
  if (is_far(*moment)) {
    has_far = true;
  } else {
    near_fraction_digits = std::max(near_fraction_digits, digits);
  }
  return true;
}

void MomentProfile::merge(const MomentProfile& later) {
  orders.merge(later.orders);
  keep_first(doubtful_year, later.doubtful_year);
  has_undotted_doubt |= later.has_undotted_doubt;
  has_others |= later.has_others;
  has_year_last |= later.has_year_last;
  has_time |= later.has_time;
  has_offset |= later.has_offset;
  has_far |= later.has_far;
  fraction_digits = std::max(fraction_digits, later.fraction_digits);
  near_fraction_digits = std::max(near_fraction_digits, later.near_fraction_digits);
  codes += later.codes;
}

size_t ColumnProfile::present() const {
  return std::accumulate(counts_.begin(), counts_.end(), size_t{0}) - count(CellKind::none);
}

CellKind ColumnProfile::kind() const {
  // Among other numbers, and with no sure address, 192.168.100.200 is a number too.
  const bool addresses_are_numbers =
      count(CellKind::number) > 0 && count(CellKind::address) == number_or_address_;
  CellKind commonest = CellKind::none;
  size_t most = 0;
  using enum CellKind;
  for (const CellKind candidate : {number, moment, clock, address, boolean, text}) {
    size_t cells = count(candidate);
    if (candidate == number && addresses_are_numbers) cells += number_or_address_;
    if (cells <= most) continue;
    most = cells;
    commonest = candidate;
  }
  return commonest;
}

void ColumnProfile::add(const Column& text) { summarize_text(text, {}, *this); }

void ColumnProfile::add_width(size_t width) {
  ++number_like;
  least_width = std::min(least_width, width);
  most_width = std::max(most_width, width);
}

void ColumnProfile::add_cell(std::string_view cell) {
  if (read_plain_integer(cell)) {
    ++counts_[static_cast<size_t>(CellKind::number)];
    const auto digits = static_cast<int>(cell.size()) - (cell[0] == '-' ? 1 : 0);
    numbers.longest_integer = std::max(numbers.longest_integer, digits);
    add_width(cell.size());
    return;
  }
  const std::optional<CellKind> kind = add_other_cell(cell);
  if (!kind) return;
  ++counts_[static_cast<size_t>(*kind)];
  if (kind != CellKind::none && begins_like_number(trim_spaces(cell))) add_width(cell.size());
}

// Notes a cell that is not a plain integer, and gives its kind. An infinity has none.
std::optional<CellKind> ColumnProfile::add_other_cell(std::string_view cell) {
  const std::string_view trimmed = trim_spaces(cell);
  // A cell shaped like 2024-01-31 is no number, so it skips that reading.
  const bool may_be_iso = trimmed.size() >= 10 && trimmed[4] == '-' && trimmed[7] == '-';
  if (!may_be_iso && numbers.add(cell)) {
    // 1.100.100.100 is the shortest address that also reads as a number with grouped digits.
    constexpr size_t kLengthOfFourGroups = 13;
    if (trimmed.size() < kLengthOfFourGroups || !Address::read(trimmed)) return CellKind::number;
    ++number_or_address_;
    return CellKind::address;
  }
  if (const auto written = WrittenMoment::read(trimmed)) {
    if (moments.add(cell, *written) && !written->may_be_code) return CellKind::moment;
  }
  if (read_time_of_day(trimmed)) return CellKind::clock;
  if (read_duration(trimmed)) {
    has_durations = true;
    return CellKind::clock;
  }
  if (const auto address = Address::read(trimmed)) {
    has_ipv6 |= !address->is_ipv4();
    return CellKind::address;
  }
  if (read_boolean(trimmed)) return CellKind::boolean;
  if (means_missing(cell)) return CellKind::none;
  if (read_infinity(trimmed)) {
    ++infinities;
    return std::nullopt;
  }
  keep_first(first_text, cell);
  return CellKind::text;
}

void ColumnProfile::merge(const ColumnProfile& later) {
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += later.counts_[i];
  numbers.merge(later.numbers);
  moments.merge(later.moments);
  has_durations |= later.has_durations;
  has_ipv6 |= later.has_ipv6;
  infinities += later.infinities;
  keep_first(first_text, later.first_text);
  number_like += later.number_like;
  least_width = std::min(least_width, later.least_width);
  most_width = std::max(most_width, later.most_width);
  number_or_address_ += later.number_or_address_;
}

}  // namespace condjoin
