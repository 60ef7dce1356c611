// The text that an error shows, in C++ and in Python alike.
#pragma once

#include <string>
#include <string_view>

namespace condjoin {

// Users' text can hold escape sequences, which a terminal would obey. This spells them out, as Python does.
std::string printable(std::string_view text);

// The code, the detail made printable, and where to read more.
std::string error_message(std::string_view code, std::string_view detail);

}  // namespace condjoin
