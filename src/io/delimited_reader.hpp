// Reads delimited text as batches of string columns. The text is read in blocks; each block is cut at record
// ends into pieces; threads split the pieces into cells; and a batch is the pieces' chunks in order. Time is
// linear in the text, and memory is one block and the cells of one batch.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "arrow/column.hpp"
#include "io/file_label.hpp"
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
  // Under a header, longer rows are errors.
  bool has_header = false;
  bool drops_blank_rows = false;
  bool has_comments = false;   // lines as BED, GFF and VCF have them: see is_comment
  bool has_row_names = false;  // then every row must be full, and start with a quote
};

// What the reader did to the lines that it has read.
struct LineCounts {
  size_t padded = 0;             // rows that were shorter than the header
  size_t first_padded_line = 0;  // from 1
  size_t blank = 0;              // dropped
  size_t comments = 0;           // dropped
  size_t widest_row = 0;         // in cells
  size_t widest_filled_row = 0;  // up to the last cell that is not blank, if that is beyond the names
};

// A line that starts with #, or is one of BED's `track` and `browser` lines.
bool is_comment(std::string_view line);

// Reads until `into` is full or the input ends.
size_t read_fully(const ReadBytes& read, std::span<char> into);

[[noreturn]] void fail_malformed(MalformedText::Cause cause, const FileLabel& file, size_t line);

class DelimitedReader {
 public:
  // Cells beyond the layout's names are not kept, so a layout without names only measures the rows.
  DelimitedReader(ReadBytes read, TextLayout layout, FileLabel file, size_t piece_bytes = size_t{128} << 10);
  ~DelimitedReader();

  // The columns, with no rows.
  Table empty_table() const;
  // From now on, the columns without a flag have the null type. Their cells are still checked.
  void read_only(const std::vector<bool>& wanted);
  std::optional<Table> next();
  const LineCounts& counts() const { return counts_; }

 private:
  class Piece;
  void read_block();
  size_t line_at(const Piece& piece, size_t position) const;
  void count_lines_of(Piece& piece);

  ReadBytes read_;
  TextLayout layout_;
  FileLabel file_;
  size_t piece_bytes_;
  std::vector<uint8_t> is_wanted_;  // by column
  std::shared_ptr<Buffer<char>> block_;
  std::string_view unsplit_;  // the end of `block_`, which starts the next one
  std::deque<std::unique_ptr<Piece>> pieces_;
  size_t lines_before_;  // above the first of `pieces_`
  LineCounts counts_;
  bool exhausted_ = false;
};

}  // namespace condjoin
