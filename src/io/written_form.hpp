// How typed cells are spelled in output files. No spelling loses a digit. That sets them apart from the text
// forms that filters match (kernels/text_form.hpp), which follow polars even where it drops a fraction.
#pragma once

#include "arrow/column.hpp"
#include "io/stored_cells.hpp"

namespace condjoin {

void append_json_string(std::string_view text, std::string& out);

// Each cell as text. A duration is ISO 8601 seconds, a binary is hexadecimal, a UUID has its dashes, and a
// nested value is JSON. Nulls stay null. Throws `type-unsupported` for a type whose meaning is not known.
Column written_text(const Column& column);

// Each cell as JSON. What JSON has no type for, such as NaN or a date, is a string with its written text.
Column written_json(const Column& column);

// The same for a text column of a workbook or of JSON lines, where each cell keeps the type that it had.
Column written_json(const Column& text, const StoredTypes& stored);

}  // namespace condjoin
