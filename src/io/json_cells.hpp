#pragma once

#include "arrow/column.hpp"

namespace condjoin {

void append_json_string(std::string_view text, std::string& out);

// Each cell as JSON. NaN and the infinities are strings, a duration is ISO 8601 seconds, and a binary is
// hexadecimal. Nulls stay null.
Column to_json(const Column& column);

// Each cell's text form if its type has one, and otherwise its JSON, without quotes around a lone string.
Column to_text_or_json(const Column& column);

}  // namespace condjoin
