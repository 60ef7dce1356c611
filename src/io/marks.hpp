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

// Sets a bit in `bits` for each delimiter, double quote, CR and LF of `text`, which must lie in a Buffer:
// whole blocks of 64 bytes are read.
MarkCounts find_marks(std::string_view text, char delimiter, uint64_t* bits);

}  // namespace condjoin
