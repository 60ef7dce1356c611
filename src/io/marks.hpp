// Finds the marks of delimited text: the bytes that give it its structure. It takes 64 bytes at a time with
// SIMD, as simdjson's first stage does. io/record_scanner.hpp then jumps from one mark to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace condjoin {

struct MarkCounts {
  size_t marks = 0;
  size_t lines = 0;  // LF, CR and CRLF each end one
  bool is_ascii = true;
};

// Sets a bit in `bits` for each delimiter, CR and LF of `text`, and if `has_quotes` for each double quote.
// `text` must lie in a Buffer, since whole blocks of 64 bytes are read.
MarkCounts find_marks(std::string_view text, char delimiter, bool has_quotes, uint64_t* bits);

}  // namespace condjoin
