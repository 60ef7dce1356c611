// What the cells of a text column could be read as, gathered over a whole file in one pass. A profile only
// records; io/cell_format.hpp decides.
#pragma once

#include <array>
#include <string>

#include "arrow/column.hpp"
#include "base/time_text.hpp"
#include "io/amount.hpp"

namespace condjoin {

// Unless a source says otherwise, years of two digits start here, as in POSIX's strptime.
inline constexpr int kUsualFirstYear = 1969;

// `none` is a missing value, and `clock` a time of day or a duration.
enum class CellKind { none, number, moment, clock, address, boolean, text };
inline constexpr size_t kCellKinds = 7;

// The first cells that bear on a choice between two readings. A reading is the value of a DecimalMark or of a
// DayOrder, as a position in `only`.
struct Evidence {
  std::array<std::string, 2> only;  // makes sense under that reading alone
  std::string either;               // has a different value under each

  // The reading that the cells allow, if they allow exactly one.
  std::optional<size_t> shown() const;
  void merge(const Evidence& later);
};

// The most digits that a column's numbers have.
struct Digits {
  int whole = 0;
  int fraction = 0;
  int written_whole = 0;  // like `whole`, but of the numbers that have no exponent
  bool has_exponent = false;
  bool beyond_int64 = false;

  void merge(const Digits& other);
};

struct NumberProfile {
  Evidence marks;
  int longest_integer = 0;       // the digits of plain integers, which read the same under both marks
  std::array<Digits, 2> others;  // by DecimalMark
  bool has_others = false;
  bool has_dress = false;                 // a currency, grouping or the like: some cell is not plain
  std::array<std::string, 2> currencies;  // the first two
  std::array<std::string, 2> currency_cells;

  Digits digits(DecimalMark mark) const;
  // Notes a cell that is not a plain integer. False if it is no number.
  bool add(std::string_view cell);
  void merge(const NumberProfile& later);

 private:
  void add_currency(const std::string& currency, std::string_view cell);
};

// It also covers the cells that may be codes, in case the column is read as dates.
struct MomentProfile {
  Evidence orders;
  bool has_undotted_doubt = false;  // some cell of open order is not like 03.04.2024
  std::string doubtful_year;        // the first cell with a year from 30 to 68
  bool has_others = false;          // than dates such as 2024-01-15
  bool has_year_last = false;
  bool has_time = false;
  bool has_offset = false;
  bool has_far = false;          // outside the years that 64-bit nanoseconds reach
  int fraction_digits = 0;       // of a second, without trailing zeros
  int near_fraction_digits = 0;  // the same, without the far cells
  size_t codes = 0;              // cells that may be codes, and would not sort as dates: Jan-24, 15-01-24

  // False if the calendar has no such day.
  bool add(std::string_view cell, const WrittenMoment& written);
  void merge(const MomentProfile& later);
};

// Whether a moment is outside the years 1678 to 2261, which 64-bit nanoseconds cover.
bool is_far(const Moment& moment);

struct ColumnProfile {
  NumberProfile numbers;
  MomentProfile moments;
  bool has_durations = false;  // clocks that are no time of day
  bool has_ipv6 = false;
  size_t infinities = 0;  // they are of no kind, since they fit several
  std::string first_text;
  // Of the cells that begin like a number, whatever their kind.
  size_t number_like = 0;
  size_t least_width = SIZE_MAX;
  size_t most_width = 0;

  size_t count(CellKind kind) const { return counts_[static_cast<size_t>(kind)]; }
  // The cells of any kind but `none`.
  size_t present() const;
  // The commonest kind. A stray title or total does not change it.
  CellKind kind() const;

  void add(const Column& text);
  void add_cell(std::string_view cell);
  void merge(const ColumnProfile& later);

 private:
  std::optional<CellKind> add_other_cell(std::string_view cell);
  void add_width(size_t width);

  std::array<size_t, kCellKinds> counts_{};
  size_t number_or_address_ = 0;  // such as 192.168.100.200, counted among the addresses
};

}  // namespace condjoin
