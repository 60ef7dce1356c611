#include "io/record_scanner.hpp"

#include <boost/locale/utf.hpp>

#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool starts_cell(std::string_view text, size_t at, Dialect dialect) {
  while (dialect.padded && at > 0 && text[at - 1] == ' ') --at;
  return at == 0 || text[at - 1] == dialect.delimiter || is_line_end(text[at - 1]);
}

size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = text.find('"', opening + 1);
  while (at != kNowhere && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

}  // namespace

// It jumps from quote to quote, and looks for line ends only between quoted cells, once in each `spacing`.
std::vector<size_t> find_record_ends(std::string_view text, Dialect dialect, size_t spacing) {
  std::vector<size_t> ends;
  size_t next = spacing;
  for (size_t outside = 0; outside < text.size();) {
    const size_t quote =
        dialect.quoting == Quoting::none ? text.size() : std::min(text.find('"', outside), text.size());
    // The last byte is never an end, because an LF may follow a CR.
    for (next = std::max(next, outside); next < std::min(quote, text.size() - 1); ++next) {
      if (!is_line_end(text[next]) || (text[next] == '\r' && text[next + 1] == '\n')) continue;
      ends.push_back(next + 1);
      next += spacing;
    }
    if (quote == text.size()) break;
    const size_t last = starts_cell(text, quote, dialect) ? closing_quote(text, quote) : quote;
    if (last == kNowhere) break;
    outside = last + 1;
  }
  return ends;
}

std::string_view take_line(std::string_view& text) {
  // Looking for the LF in stretches keeps a file that has none from being searched again for each line.
  constexpr size_t kStretch = 4096;
  size_t end = 0;
  for (size_t found = kStretch; found == kStretch; end += found) {
    std::string_view stretch = text.substr(end, kStretch);
    stretch = stretch.substr(0, stretch.find('\n'));
    found = std::min(stretch.size(), stretch.find('\r'));
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

void check_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* at = text.begin(); at != text.end();) {
    const size_t position = at - text.begin();
    const utf::code_point decoded = utf::utf_traits<char>::decode(at, text.end());
    if (decoded == utf::illegal || decoded == utf::incomplete) {
      throw MalformedText{MalformedText::Cause::not_utf8, position};
    }
  }
}

RecordScanner::RecordScanner(std::string_view text, Dialect dialect)
    : text_(text), dialect_(dialect), marks_(text.size() / 64 + 1) {
  marks_[0] = 0;
  counts_ = find_marks(text, dialect.delimiter, dialect.quoting != Quoting::none, marks_.data());
  cursor_ = {marks_.data(), marks_[0]};
}

size_t RecordScanner::after_padding(size_t start) const {
  // The spaces of an accounting zero are what tells it from a missing value.
  const size_t end = text_.find_first_not_of(" -", start);
  const bool ends_cell = text_[end] == dialect_.delimiter || is_line_end(text_[end]);
  if (ends_cell && is_accounting_dash(text_.substr(start, end - start))) return start;
  return text_.find_first_not_of(' ', start);
}

std::string_view RecordScanner::cell_with_quotes(size_t first_quote) {
  const size_t start = cursor_.start;
  size_t closing = first_quote;
  bool has_doubled = false, has_separator = false;
  // Only a quote at the start of a cell opens one. Then the marks are followed to the quote that closes it.
  while (first_quote == start) {
    closing = cursor_.next_mark();
    if (closing + 1 == text_.size()) throw MalformedText{MalformedText::Cause::open_quote, start};
    if (text_[closing] != '"') {
      has_separator = true;
    } else if (text_[closing + 1] == '"') {
      has_doubled = true;
      cursor_.next_mark();
    } else {
      break;
    }
  }
  // Any further quotes are text, and the next other mark ends the cell.
  while (text_[cursor_.next_mark()] == '"') continue;
  const size_t end = cursor_.mark;
  if (first_quote != start ||
      text_.substr(closing + 1, end - closing - 1).find_first_not_of(' ') != kNowhere) {
    // In `"Big" data` the quotes are text. Had they spanned a separator, cells would be merged unseen.
    if (has_separator) throw MalformedText{MalformedText::Cause::open_quote, start};
    return text_.substr(start, end - start);
  }
  const std::string_view inside = text_.substr(start + 1, closing - start - 1);
  if (has_separator && dialect_.delimiter == '\t' && dialect_.quoting == Quoting::usual &&
      inside.find('\t') != kNowhere && inside.find_first_of("\r\n") != kNowhere) {
    throw MalformedText{MalformedText::Cause::quote_spans_rows, start};
  }
  if (!has_doubled) return inside;
  // The cell is copied to the same place in a second buffer, so that copies never overlap.
  unescaped_.grow(text_.size());
  size_t size = 0;
  for (size_t at = start + 1; at < closing; at += text_[at] == '"' ? 2 : 1)
    unescaped_[start + size++] = text_[at];
  return {&unescaped_[start], size};
}

}  // namespace condjoin
