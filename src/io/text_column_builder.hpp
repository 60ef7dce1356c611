// Builds a string column from cells that are made one at a time.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "arrow/read.hpp"

namespace condjoin {

class TextColumnBuilder {
 public:
  // A cell is whatever has been appended here since the last one ended.
  std::string& text() { return text_; }
  void end_cell() { end(true); }
  void add_null() { end(false); }
  size_t size() const { return is_valid_.size(); }

  static TypePtr type() { return make_type("U"); }

  // For `type()`, or with int32_t for a plain string column, whose text must be under 2 GiB.
  template <class Offset = int64_t>
  Chunk finish() const {
    Chunk chunk{.length = size()};
    const bool has_nulls = std::ranges::find(is_valid_, false) != is_valid_.end();
    const auto is_valid = [&](size_t i) -> bool { return is_valid_[i]; };
    chunk.adopt(has_nulls ? make_bitmap(size(), is_valid) : Buffer<uint64_t>());
    Buffer<Offset> offsets(offsets_.size());
    std::ranges::copy(offsets_, offsets.data());
    chunk.adopt(std::move(offsets));
    chunk.adopt(Buffer<char>(std::span<const char>(text_)));
    return chunk;
  }

 private:
  void end(bool is_valid) {
    offsets_.push_back(std::ssize(text_));
    is_valid_.push_back(is_valid);
  }

  std::string text_;
  std::vector<int64_t> offsets_{0};
  std::vector<bool> is_valid_;
};

// A string column with write(cell, out) of each cell of the string column `text`. Nulls stay null.
template <class Write>
Column respell_cells(const Column& text, const Write& write) {
  TextColumnBuilder respelled;
  for (const std::string_view cell : text_cells(text)) {
    if (cell.data()) {
      write(cell, respelled.text());
      respelled.end_cell();
    } else {
      respelled.add_null();
    }
  }
  return text.with_data(TextColumnBuilder::type(), {respelled.finish()});
}

}  // namespace condjoin
