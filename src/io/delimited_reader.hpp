#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "arrow/column.hpp"
#include "io/record_scanner.hpp"

namespace condjoin {

// Fills the start of its argument and returns how much it filled: 0 only at the end.
using ReadBytes = std::function<size_t(std::span<char>)>;

inline constexpr size_t kMaxTextColumns = 100'000;
inline constexpr size_t kMaxRowBytes = size_t{256} << 20;

// Where the table lies in a text file.
struct TextLayout {
  Dialect dialect;
  size_t skipped_bytes = 0;    // a byte-order mark, titles and the header
  size_t skipped_records = 0;  // likewise
  size_t skipped_lines = 0;
  size_t title_records = 0;  // those above the header that are not blank
  std::vector<std::string> names;
  // Under a header, blank rows are left out and longer rows are errors.
  bool has_header = false;
};

// Reads until `into` is full or the input ends.
size_t read_fully(const ReadBytes& read, std::span<char> into);

[[noreturn]] void fail_malformed(MalformedText::Cause cause, std::string_view file, size_t line);

// Splits UTF-8 text into batches of string views, in parallel and without copying long cells.
class DelimitedReader {
 public:
  // Cells beyond the layout's names are not kept, so a layout without names only measures the rows.
  DelimitedReader(ReadBytes read, TextLayout layout, std::string file,
                  size_t piece_bytes = size_t{128} << 10);
  ~DelimitedReader();

  // The columns, with no rows.
  Table empty_table() const;
  std::optional<Table> next();
  // The most cells in a row so far.
  size_t widest_row() const { return widest_row_; }

 private:
  class Piece;
  void read_block();

  ReadBytes read_;
  TextLayout layout_;
  std::string file_;
  size_t piece_bytes_;
  std::shared_ptr<Buffer<char>> block_;
  std::string_view unsplit_;  // the end of `block_`, which starts the next one
  std::deque<std::unique_ptr<Piece>> pieces_;
  size_t lines_before_;  // above the first of `pieces_`
  size_t widest_row_ = 0;
  bool exhausted_ = false;
};

}  // namespace condjoin
