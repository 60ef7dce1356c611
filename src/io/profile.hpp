// What the cells of a text column could be read as, gathered over a whole file.
#pragma once

#include "arrow/column.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {

// `none` is a column of missing values only.
enum class CellKind { none, number, moment, clock, boolean, text };

// The first cells that bear on a choice between two readings.
struct Evidence {
  std::array<std::string, 2> only;  // makes sense under that reading alone
  std::string either;               // has a different value under each

  void merge(const Evidence& later);
};

struct ColumnProfile {
  struct Digits {
    int whole = 0;
    int fraction = 0;
    bool scientific = false;
    bool beyond_int64 = false;
  };

  std::array<size_t, 6> counts{};  // by CellKind
  std::array<Digits, 2> digits;    // by DecimalMark
  Evidence marks;                  // likewise
  Evidence orders;                 // by DayOrder
  bool has_other_numbers = false;  // than plain integers
  bool has_dressed_numbers = false;
  bool has_other_moments = false;  // than dates such as 2024-01-15
  bool has_clock = false;
  bool has_nanoseconds = false;
  bool zoned = false;
  std::string first_text;

  size_t count(CellKind kind) const { return counts[static_cast<size_t>(kind)]; }
  // The commonest kind. A stray title or total does not change it.
  CellKind kind() const;

  void add(const Column& text);
  void add_cell(std::string_view cell);
  void merge(const ColumnProfile& later);

 private:
  bool add_number(std::string_view cell);
  bool add_moment(std::string_view cell);
};

// Finds a type under which every cell of a text column would be written back exactly as it is.
class LosslessType {
 public:
  // `stored_typed`: the file held numbers and dates as such, so 3 and 3.0 are the same cell.
  explicit LosslessType(bool stored_typed = false);

  // Null if there is none, or no cell to go by.
  TypePtr type() const;

  void add(const Column& text);
  void add_cell(std::string_view cell);
  void merge(const LosslessType& later);

 private:
  bool stored_typed_;
  bool has_cells_ = false;
  unsigned candidates_;
};

}  // namespace condjoin
