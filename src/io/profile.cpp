#include "io/profile.hpp"

#include "io/text_blocks.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// In order of preference.
constexpr std::array kLosslessFormats{"l", "g", "b", "tdD", "tsu:"};
constexpr unsigned kInteger = 1, kFloat = 2, kDate = 8, kTimestamp = 16;
constexpr int64_t kExactInFloat = int64_t{1} << 53;

void keep_first(std::string& example, std::string_view cell) {
  if (example.empty()) example = cell;
}

void widen(ColumnProfile::Digits& digits, const ColumnProfile::Digits& other) {
  digits = {std::max(digits.whole, other.whole), std::max(digits.fraction, other.fraction),
            digits.scientific || other.scientific, digits.beyond_int64 || other.beyond_int64};
}

ColumnProfile::Digits digits_of(const Number& number) {
  const Int128 large = number.whole_digits > 18 ? number.scaled(0).value_or(Int128{INT64_MAX} + 1) : 0;
  return {number.whole_digits, number.fraction_digits, number.scientific,
          large > INT64_MAX || large < INT64_MIN};
}

// Notes what `cell` shows, given its value under each reading. False if it has none.
template <class Value, class Same>
bool weigh(Evidence& evidence, std::string_view cell, const std::array<std::optional<Value>, 2>& read,
           Same same) {
  if (read[0] && read[1]) {
    if (!same(*read[0], *read[1])) keep_first(evidence.either, cell);
  } else if (read[0] || read[1]) {
    keep_first(evidence.only[read[1].has_value()], cell);
  }
  return read[0] || read[1];
}

const std::vector<TextForm>& lossless_forms() {
  static const std::vector<TextForm> forms = [] {
    std::vector<TextForm> made;
    made.reserve(kLosslessFormats.size());
    for (const char* format : kLosslessFormats) made.emplace_back(Type::parse(format));
    return made;
  }();
  return forms;
}

}  // namespace

void Evidence::merge(const Evidence& later) {
  keep_first(only[0], later.only[0]);
  keep_first(only[1], later.only[1]);
  keep_first(either, later.either);
}

CellKind ColumnProfile::kind() const {
  const auto* commonest = std::max_element(counts.begin() + 1, counts.end());
  return *commonest == 0 ? CellKind::none : static_cast<CellKind>(commonest - counts.begin());
}

void ColumnProfile::add(const Column& text) { summarize_text(text, {}, *this); }

bool ColumnProfile::add_number(std::string_view cell) {
  const std::array read{Number::read(cell, DecimalMark::point), Number::read(cell, DecimalMark::comma)};
  if (!weigh(marks, cell, read, [](const Number& a, const Number& b) { return a.text() == b.text(); }))
    return false;
  for (size_t mark = 0; mark < read.size(); ++mark) {
    if (const auto& number = read[mark]) widen(digits[mark], digits_of(*number));
  }
  has_other_numbers = true;
  has_dressed_numbers |= !read[0] || read[0]->text() != cell;
  return true;
}

bool ColumnProfile::add_moment(std::string_view cell) {
  std::array<std::optional<CellMoment>, 2> read{read_moment(cell, DayOrder::day_first)};
  const bool year_first = read[0] && cell.size() > 4 && cell[4] == '-' && cell[1] != '-' && cell[2] != '-';
  read[1] = year_first ? read[0] : read_moment(cell, DayOrder::month_first);
  if (!weigh(orders, cell, read, std::equal_to())) return false;
  const CellMoment moment = read[0].value_or(read[1].value_or(CellMoment{}));
  has_other_moments |= !year_first || cell.size() != 10;
  has_clock |= moment.has_clock;
  has_nanoseconds |= moment.nanoseconds % 1000 != 0;
  zoned |= moment.zoned;
  return true;
}

void ColumnProfile::add_cell(std::string_view cell) {
  CellKind found = CellKind::text;
  if (read_plain_integer(cell)) {
    found = CellKind::number;
    for (Digits& under_mark : digits)
      under_mark.whole = std::max<int>(under_mark.whole, cell.size() - (cell[0] == '-'));
  } else if (add_number(cell)) {
    found = CellKind::number;
  } else if (add_moment(cell)) {
    found = CellKind::moment;
  } else if (read_clock(cell)) {
    found = CellKind::clock;
  } else if (read_boolean(cell)) {
    found = CellKind::boolean;
  } else if (means_missing(cell)) {
    found = CellKind::none;
  } else {
    keep_first(first_text, cell);
  }
  ++counts[static_cast<size_t>(found)];
}

void ColumnProfile::merge(const ColumnProfile& later) {
  for (size_t i = 0; i < counts.size(); ++i) counts[i] += later.counts[i];
  for (size_t i = 0; i < digits.size(); ++i) widen(digits[i], later.digits[i]);
  marks.merge(later.marks);
  orders.merge(later.orders);
  has_other_numbers |= later.has_other_numbers;
  has_dressed_numbers |= later.has_dressed_numbers;
  has_other_moments |= later.has_other_moments;
  has_clock |= later.has_clock;
  has_nanoseconds |= later.has_nanoseconds;
  zoned |= later.zoned;
  keep_first(first_text, later.first_text);
}

LosslessType::LosslessType(bool stored_typed)
    : stored_typed_(stored_typed), candidates_((1U << kLosslessFormats.size()) - 1) {}

TypePtr LosslessType::type() const {
  return has_cells_ && candidates_ != 0 ? make_type(kLosslessFormats[std::countr_zero(candidates_)])
                                        : nullptr;
}

void LosslessType::add(const Column& text) {
  if (candidates_ != 0) summarize_text(text, *this, *this);
}

void LosslessType::add_cell(std::string_view cell) {
  has_cells_ = true;
  if (const auto integer = read_plain_integer(cell)) {
    candidates_ &= kInteger | (stored_typed_ && std::abs(*integer) <= kExactInFloat ? kFloat : 0);
    return;
  }
  // Neither JSON nor a workbook can hold these as numbers.
  if (cell == "NaN" || cell.ends_with("inf")) candidates_ = 0;
  // A text form can have a year of any length, and parse_cells reads only those of four digits.
  if ((candidates_ & (kDate | kTimestamp)) != 0 && !read_moment(cell, DayOrder::day_first))
    candidates_ &= ~(kDate | kTimestamp);
  for_each_bit(candidates_, [&](uint32_t candidate) {
    std::array<char, TextForm::kMostValueBytes> value;
    if (lossless_forms()[candidate].parse(cell, value.data())) return;
    if (stored_typed_ && 1U << candidate == kTimestamp) return;
    candidates_ &= ~(1U << candidate);
  });
}

void LosslessType::merge(const LosslessType& later) {
  has_cells_ |= later.has_cells_;
  candidates_ &= later.candidates_;
}

}  // namespace condjoin
