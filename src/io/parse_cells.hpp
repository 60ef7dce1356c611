// Turns a text column into a typed one, in a format that io/cell_format.hpp chose.
#pragma once

#include "io/cell_format.hpp"

namespace condjoin {

// The first cell that is neither missing nor of the wanted type.
struct UnparsableCell {
  std::string text;
};

enum class OnUnparsable { raise, give_null };

// Throws UnparsableCell, if that is asked for.
Column parse_cells(const Column& text, const CellFormat& format,
                   OnUnparsable on_unparsable = OnUnparsable::raise);

// The same text, with each number in its plain spelling: 1.234,5 becomes 1234.5.
Column undress_numbers(const Column& text, DecimalMark mark);

// Each cell in lower case and ordinary width, without the spaces around it or a full stop at its end.
Column fold_text(const Column& text);

// A column of string views with its text copied out, so that it no longer holds whole blocks of a file and
// every library can write it. Other columns are returned as they are.
Column compact_text(const Column& column);

}  // namespace condjoin
