#include "io/json_objects.hpp"

#include <simdjson.h>

#include <algorithm>
#include <new>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/quote.hpp"
#include "io/written_form.hpp"

namespace condjoin {
namespace {

namespace json = simdjson::ondemand;

static_assert(kBufferSlack >= simdjson::SIMDJSON_PADDING);

constexpr size_t kPieceBytes = size_t{256} << 10;
constexpr size_t kPiecesAtOnce = 16;
constexpr size_t kMaxDepth = 500;
constexpr std::string_view kSpaces = " \t\r\n";

// The grammar of RFC 8259. simdjson checks it only while converting, which fails for 1e999.
bool is_json_number(std::string_view text) {
  take_front(text, '-');
  if (!take_front(text, '0') && take_digits(text).empty()) return false;
  if (take_front(text, '.') && take_digits(text).empty()) return false;
  if (take_front(text, 'e') || take_front(text, 'E')) {
    if (!take_front(text, '+')) take_front(text, '-');
    if (take_digits(text).empty()) return false;
  }
  return text.empty();
}

// A scalar's spelling, or the opening bracket of an array or object.
std::string_view token_of(json::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(kSpaces) + 1);
}

// For a value that is no string, array or object. `row`, `place` and `key` are not set.
JsonMember read_bare_token(std::string_view token) {
  if (token == "null" || token == "NaN") return {};
  if (token == "Infinity" || token == "-Infinity") return {.text = token, .is_string = true};
  if (token == "true" || token == "false" || is_json_number(token)) return {.text = token};
  throw InvalidJson{quote(token) + " is not a value"};
}

// Writes a value again, without spaces. That visits all of it, and simdjson checks only what is visited.
void append_json(json::value value, size_t depth, std::string& out) {
  if (depth > kMaxDepth) throw InvalidJson{fmt::format("it is nested over {} deep", kMaxDepth)};
  const std::string_view token = token_of(value);
  const size_t first_item = out.size() + 1;
  if (token.starts_with('{')) {
    out += '{';
    for (json::field field : value.get_object()) {
      if (out.size() > first_item) out += ',';
      append_json_string(field.unescaped_key().value(), out);
      out += ':';
      append_json(field.value(), depth + 1, out);
    }
    out += '}';
  } else if (token.starts_with('[')) {
    out += '[';
    for (json::value item : value.get_array()) {
      if (out.size() > first_item) out += ',';
      append_json(item, depth + 1, out);
    }
    out += ']';
  } else if (token.starts_with('"')) {
    append_json_string(value.get_string().value(), out);
  } else if (const JsonMember bare = read_bare_token(token); bare.is_string) {
    append_json_string(bare.text, out);
  } else {
    out += bare.text.data() ? bare.text : "null";
  }
}

// The text of an array or object lies in `scratch`.
JsonMember read_value(json::value value, std::string& scratch) {
  const std::string_view token = token_of(value);
  if (token.starts_with('"')) return {.text = value.get_string().value(), .is_string = true};
  if (!token.starts_with('{') && !token.starts_with('[')) return read_bare_token(token);
  scratch.clear();
  append_json(value, 1, scratch);
  return {.text = scratch};
}

void read_object(json::parser& parser, std::string_view line, size_t row,
                 const std::function<void(const JsonMember&)>& visit) try {
  json::document document =
      parser.iterate(line.data(), line.size(), line.size() + simdjson::SIMDJSON_PADDING);
  const std::string_view text = line.substr(line.find_first_not_of(kSpaces));
  if (text.starts_with('[')) throw InvalidJson{"it is an array"};
  if (!text.starts_with('{')) throw InvalidJson{"it is " + quote(text)};
  if (text[text.find_last_not_of(kSpaces)] == ',') throw InvalidJson{"it ends with a comma"};
  std::string scratch;
  size_t place = 0;
  for (json::field field : document.get_object()) {
    const std::string_view key = field.unescaped_key().value();
    JsonMember member = read_value(field.value(), scratch);
    member.row = row;
    member.place = place++;
    member.key = key;
    visit(member);
  }
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
    throw InvalidJson{"more text follows it"};
} catch (const simdjson::simdjson_error& error) {
  if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error.error() == simdjson::UTF8_ERROR) throw MalformedText{MalformedText::Cause::not_utf8, 0};
  if (error.error() == simdjson::STRING_ERROR) throw InvalidJson{"a string has an escape that is not valid"};
  throw InvalidJson{"a bracket, quote, colon or comma is missing or out of place"};
}

}  // namespace

JsonPieces::JsonPieces(ReadBytes read, std::string file, size_t most_lines_in_piece)
    : read_(std::move(read)), file_(std::move(file)), most_lines_in_piece_(most_lines_in_piece) {}

std::vector<JsonPiece> JsonPieces::next() {
  while (lines_.empty() && !is_exhausted_) read_block();
  std::vector<JsonPiece> pieces;
  while (!lines_.empty() && pieces.size() < kPiecesAtOnce) pieces.push_back(cut_piece());
  return pieces;
}

void JsonPieces::read_block() {
  check_interrupt();
  if (unfinished_.size() > kMaxRowBytes) {
    fail(ErrorKind::value, "limit-exceeded",
         "Line {} of {} is longer than {}. Write one object on each line.", lines_cut_ + 1, file_,
         byte_size(kMaxRowBytes));
  }
  Buffer<char> block(std::clamp(2 * unfinished_.size(), kPiecesAtOnce * kPieceBytes, kMaxRowBytes + 2));
  std::ranges::copy(unfinished_, block.data());
  const size_t size =
      unfinished_.size() + read_fully(read_, {block.data() + unfinished_.size(), block.end()});
  is_exhausted_ = size < block.size();
  block_ = std::move(block);
  const std::string_view text(block_.data(), size);
  // The last byte waits for the next block, since it may be the CR of a CRLF.
  const std::string_view settled = text.substr(0, size - (text.ends_with('\r') ? 1 : 0));
  const size_t end = is_exhausted_ ? size : settled.find_last_of("\r\n") + 1;
  lines_ = text.substr(0, end);
  unfinished_ = text.substr(end);
}

JsonPiece JsonPieces::cut_piece() {
  const std::string_view before = lines_;
  size_t lines = 0;
  for (; !lines_.empty() && lines < most_lines_in_piece_ && before.size() - lines_.size() < kPieceBytes;
       ++lines)
    take_line(lines_);
  const JsonPiece piece{before.substr(0, before.size() - lines_.size()), lines_cut_ + 1};
  lines_cut_ += lines;
  return piece;
}

size_t for_each_json_member(const JsonPiece& piece, std::string_view file,
                            const std::function<void(const JsonMember&)>& visit) {
  json::parser parser;
  size_t rows = 0;
  std::string_view rest = piece.text;
  for (size_t number = piece.first_line; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.find_first_not_of(kSpaces) == std::string_view::npos) continue;
    try {
      read_object(parser, line, rows++, visit);
    } catch (const MalformedText&) {
      fail(ErrorKind::value, "text-encoding",
           "Line {} of {} is not UTF-8 text. Name its encoding with `encoding` (--encoding). If the file is "
           "compressed, end its name with .gz or .zst.",
           number, file);
    } catch (const InvalidJson& invalid) {
      fail(ErrorKind::value, "json-line-invalid",
           "Line {} of {} is not a JSON object: {}. Each row must be one object, with each key once.", number,
           file, invalid.cause);
    }
  }
  return rows;
}

}  // namespace condjoin
