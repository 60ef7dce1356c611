// Packs single matches into pieces, for the probers that find them one at a time.
#pragma once

#include "index/pieces.hpp"

namespace condjoin {

// Pieces must come in order of left row.
inline void append(const Piece& piece, Pieces& out) {
  Piece* next = out.open(piece.row(), 1);
  *next = piece;
  out.commit(next + 1);
}

// Matches come in order of left row. Those of one row whose positions are close share a word.
// Call `flush` after the last match.
class WordWriter {
 public:
  explicit WordWriter(Pieces& out) : out_(out) {}

  void add(Row row, uint32_t position) {
    if (word_.content != 0 && word_.takes(row, position)) return;
    flush();
    word_ = Piece::word(row, position, 1);
  }

  void flush() {
    if (word_.content != 0) append(word_, out_);
    word_.content = 0;
  }

 private:
  Pieces& out_;
  Piece word_{};
};

}  // namespace condjoin
