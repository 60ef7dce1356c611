// List files, which have one identifier a line.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The identifiers of a list file: its lines exactly as written, without a byte-order mark or blank lines.
Column list_lines(std::string_view text);

}  // namespace condjoin
