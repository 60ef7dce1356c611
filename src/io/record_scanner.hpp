// Delimited text as in RFC 4180, and as it is really written: any line end, rows of any length, and a quote
// that is not at the start of a cell is an ordinary character. It is written here, and not taken from a
// library, because it carries the speed: cells are views of the text, found from a bitmap of its marks.
#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "io/marks.hpp"

namespace condjoin {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// `none`: a quote is a character like any other. `usual` is `always`, except that between tabs a quoted cell
// may not hold both a tab and a line break: such quotes are more often two ditto or inch marks.
enum class Quoting { usual, always, none };

struct Dialect {
  char delimiter = ',';
  bool padded = false;  // spaces after a delimiter are not part of the cell
  Quoting quoting = Quoting::usual;
};

// Text that cannot be split. Whoever knows the file's name and line turns it into an Error.
struct MalformedText {
  enum class Cause { open_quote, quote_spans_rows, not_utf8, long_row };
  Cause cause;
  size_t at;
};

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Removes the first line from `text`, with its LF, CR or CRLF, and returns it without.
std::string_view take_line(std::string_view& text);

// The ends of whole records in `text`, at least `spacing` bytes apart.
std::vector<size_t> find_record_ends(std::string_view text, Dialect dialect, size_t spacing);

// Throws MalformedText.
void check_utf8(std::string_view text);

class RecordScanner {
 public:
  // `text` lies in a Buffer and ends with a line end.
  RecordScanner(std::string_view text, Dialect dialect);

  const MarkCounts& counts() const { return counts_; }
  size_t position() const { return cursor_.start; }
  bool done() const { return cursor_.start >= text_.size(); }
  // Holds the cells that had doubled quotes. It has the size of the text, or none.
  const Buffer<char>& unescaped() const { return unescaped_; }

  // Calls on_cell(column, cell) for each cell of the next record, and returns their number.
  // An unquoted empty cell has no data pointer.
  template <class OnCell>
  size_t next(const OnCell& on_cell) {
    Cursor cursor = cursor_;
    const char* text = text_.data();
    const Dialect dialect = dialect_;
    for (size_t column = 0;; ++column) {
      if (dialect.padded) [[unlikely]]
        cursor.start = after_padding(cursor.start);
      size_t end = cursor.next_mark();
      std::string_view cell(end > cursor.start ? text + cursor.start : nullptr, end - cursor.start);
      if (text[end] == '"') [[unlikely]] {
        cursor_ = cursor;
        cell = cell_with_quotes(end);
        cursor = cursor_;
        end = cursor.mark;
      }
      on_cell(column, cell);
      cursor.start = end + 1;
      if (text[end] == dialect.delimiter) continue;
      if (text[end] == '\r' && end + 1 < text_.size() && text[end + 1] == '\n') {
        cursor.start = cursor.next_mark() + 1;
      }
      cursor_ = cursor;
      return column + 1;
    }
  }

 private:
  // Walks the set bits of the marks. `bits` are those of the word at `base` that are still to come.
  struct Cursor {
    const uint64_t* words;
    uint64_t bits;
    size_t base = 0;
    size_t start = 0;  // of the cell
    size_t mark = 0;   // the last one returned

    // There is always one more, since the text ends with a line end.
    size_t next_mark() {
      while (bits == 0) bits = words[(base += 64) / 64];
      mark = base + __builtin_ctzll(bits);
      bits &= bits - 1;  // clears the lowest set bit
      return mark;
    }
  };

  size_t after_padding(size_t start) const;
  // Leaves the cursor's mark on the delimiter or line end after the cell.
  std::string_view cell_with_quotes(size_t first_quote);

  std::string_view text_;
  Dialect dialect_;
  Buffer<uint64_t> marks_;
  MarkCounts counts_;
  Cursor cursor_;
  Buffer<char> unescaped_;
};

}  // namespace condjoin
