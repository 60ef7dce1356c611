// Functions of text, which is UTF-8. Bytes that are not valid UTF-8 count as characters, and are left alone.
// Each takes values of the text domain.
#pragma once

#include "expr/values.hpp"

namespace condjoin::ops {

// Character by character, so no letter becomes two.
Values lower_case(const Values& text);
Values upper_case(const Values& text);
// Without the spaces at either end. Tabs and line breaks stay.
Values trimmed(const Values& text);
// In characters or, of a binary, in bytes.
Values text_length(const Values& text);

// A test of two texts, which is missing unless both are finite.
Values test_texts(std::string_view name, const Values& a, const Values& b,
                  bool (*holds)(std::string_view, std::string_view));

// SQL's `like`: % stands for any characters and _ for one.
bool is_like(std::string_view text, std::string_view pattern);

// The least text above all that start with `prefix`, or inf if there is none.
Values end_of_prefix(const Values& prefix);

}  // namespace condjoin::ops
