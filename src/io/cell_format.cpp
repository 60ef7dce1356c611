#include "io/cell_format.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"

namespace condjoin {
namespace {

constexpr int kDigitsOfMicroseconds = 6;

// A choice between two readings, and the words for it.
struct Doubt {
  const Evidence& own;
  const std::function<Evidence()>& elsewhere;
  std::optional<size_t> custom;
  std::string_view question;
  std::string fix;
};

// The reading, as a position in Evidence::only. Where both give the same values, it is the first.
size_t settle(const Doubt& doubt, std::string_view place) {
  const Evidence& own = doubt.own;
  if (const auto shown = own.shown()) return *shown;
  if (!own.only[0].empty()) {
    fail(ErrorKind::value, "cell-ambiguous",
         "The cells {} and {} in {} disagree on {}. Correct one of them; {} says which is right.",
         quote(own.only[0]), quote(own.only[1]), place, doubt.question, doubt.fix);
  }
  if (own.either.empty()) return 0;
  if (const auto shown = doubt.elsewhere().shown()) return *shown;
  if (doubt.custom) return *doubt.custom;
  fail(ErrorKind::value, "cell-ambiguous",
       "The cell {} in {} does not show {}, and no other cell settles it. Set {}.", quote(own.either), place,
       doubt.question, doubt.fix);
}

DecimalMark choose_mark(const NumberProfile& numbers, const FileSpelling& spelling, std::string_view place) {
  if (spelling.mark) return *spelling.mark;
  // Spreadsheets separate by commas where the point is the decimal mark, and by semicolons where the comma
  // is. So 1.234 is a fraction in the first kind of file, and 1,234 in the second.
  const bool has_comma = numbers.marks.either.find(',') != std::string::npos;
  std::optional<size_t> custom;
  if (!has_comma && spelling.delimiter == ',') custom = static_cast<size_t>(DecimalMark::point);
  if (has_comma && spelling.delimiter == ';') custom = static_cast<size_t>(DecimalMark::comma);
  const Doubt doubt{numbers.marks, spelling.marks_elsewhere, custom, "which mark is the decimal one",
                    spelling.file.option("decimal") + " as point or comma"};
  return static_cast<DecimalMark>(settle(doubt, place));
}

DayOrder choose_order(const MomentProfile& moments, const FileSpelling& spelling, std::string_view place) {
  if (spelling.order) return *spelling.order;
  std::optional<size_t> custom;
  if (!moments.has_undotted_doubt) custom = static_cast<size_t>(DayOrder::day_first);
  const Doubt doubt{moments.orders, spelling.orders_elsewhere, custom, "whether day or month comes first",
                    spelling.file.option("dates") + " as day-first or month-first"};
  return static_cast<DayOrder>(settle(doubt, place));
}

TypePtr number_type(CellType wanted, const Digits& digits, bool has_infinity) {
  if (wanted == CellType::integer) return make_type("l");
  if (wanted == CellType::decimal) return decimal_type(digits.fraction);
  if (wanted == CellType::real || has_infinity) return make_type("g");
  if (digits.fraction == 0 && !digits.has_exponent && !digits.beyond_int64) return make_type("l");
  return needs_decimal(digits) ? decimal_type(digits.fraction) : make_type("g");
}

CellFormat number_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& spelling,
                         std::string_view place) {
  const NumberProfile& numbers = profile.numbers;
  if (!numbers.currencies[1].empty()) {
    fail(ErrorKind::value, "cell-ambiguous",
         "The cells {} and {} in {} are in two currencies. Convert them to one, or keep the rows of one with "
         "{}.",
         quote(numbers.currency_cells[0]), quote(numbers.currency_cells[1]), place,
         spelling.file.option("where"));
  }
  const DecimalMark mark = choose_mark(numbers, spelling, place);
  return {.type = number_type(wanted, numbers.digits(mark), profile.infinities > 0), .mark = mark};
}

CellFormat moment_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& spelling,
                         std::string_view place) {
  const MomentProfile& moments = profile.moments;
  if (!spelling.first_year && !moments.doubtful_year.empty()) {
    fail(ErrorKind::value, "cell-ambiguous",
         "The cell {} in {} does not show its century. Set {} to the earliest year that two digits can stand "
         "for: with 1930, they run from 1930 to 2029.",
         quote(moments.doubtful_year), place, spelling.file.option("first_year"));
  }
  // 20240131143005 was profiled as an integer.
  constexpr int kDigitsOfDate = 8;
  const bool has_time = moments.has_time || profile.numbers.longest_integer > kDigitsOfDate;
  const bool is_date = wanted == CellType::date || (wanted == CellType::moment && !has_time);
  const std::string timestamp =
      fmt::format("ts{}:{}", moments.fraction_digits > kDigitsOfMicroseconds ? 'n' : 'u',
                  moments.has_offset ? "UTC" : "");
  return {.type = make_type(is_date ? "tdD" : timestamp),
          .order = choose_order(moments, spelling, place),
          .first_year = spelling.first_year.value_or(kUsualFirstYear)};
}

}  // namespace

CellKind kind_read_by(CellType type) {
  switch (type) {
    case CellType::number:
    case CellType::integer:
    case CellType::real:
    case CellType::decimal:
      return CellKind::number;
    case CellType::moment:
    case CellType::date:
    case CellType::timestamp:
      return CellKind::moment;
    case CellType::time:
    case CellType::duration:
      return CellKind::clock;
    case CellType::address:
      return CellKind::address;
    case CellType::boolean:
      return CellKind::boolean;
    case CellType::text:
      break;
  }
  return CellKind::text;
}

bool needs_decimal(const Digits& digits) {
  return digits.written_whole > kDigitsOfFloat64 && digits.whole + digits.fraction <= kMostExactDigits;
}

TypePtr decimal_type(int scale) {
  return make_type(decimal_format(kMostExactDigits, std::min(scale, kMostExactDigits)));
}

CellFormat choose_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& spelling,
                         std::string_view column) {
  const std::string place = fmt::format("column {} of {}", quote(column), spelling.file.name);
  switch (kind_read_by(wanted)) {
    case CellKind::number:
      return number_format(wanted, profile, spelling, place);
    case CellKind::moment:
      return moment_format(wanted, profile, spelling, place);
    case CellKind::clock:
      return {.type = make_type(wanted == CellType::duration || profile.has_durations ? "tDn" : "ttn")};
    case CellKind::address:
      return {.type = make_type("l"), .is_address = true};
    default:
      return {.type = make_type("b")};
  }
}

}  // namespace condjoin
