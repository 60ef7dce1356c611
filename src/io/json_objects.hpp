// Splits JSON lines into pieces for threads to share, and a piece into the members of its objects.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/delimited_reader.hpp"

namespace condjoin {

// Whole lines of a file. The parser may read a little beyond them.
struct JsonPiece {
  std::string_view text;
  size_t first_line;  // from 1
};

class JsonPieces {
 public:
  // `file` is for messages.
  JsonPieces(ReadBytes read, std::string file, size_t most_lines_in_piece);

  // The next few, which last until the next call. None at the end.
  std::vector<JsonPiece> next();

 private:
  void read_block();
  JsonPiece cut_piece();

  ReadBytes read_;
  std::string file_;
  size_t most_lines_in_piece_;
  Buffer<char> block_;
  std::string_view lines_;       // the whole lines of `block_` that are in no piece yet
  std::string_view unfinished_;  // the rest of `block_`
  size_t lines_cut_ = 0;
  bool is_exhausted_ = false;
};

struct JsonMember {
  size_t row;    // of its object, in the piece
  size_t place;  // among the members of its object
  std::string_view key;
  std::string_view text;  // without a data pointer for null
  bool is_string;
};

// Thrown by a visitor or the parser, and turned into `json-line-invalid` with the line's number.
struct InvalidJson {
  std::string cause;
};

// Shows each member of each object to `visit`, and returns the number of objects. Blank lines are skipped.
size_t for_each_json_member(const JsonPiece& piece, std::string_view file,
                            const std::function<void(const JsonMember&)>& visit);

}  // namespace condjoin
