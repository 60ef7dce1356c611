// Makes the values of parameters, for every front end.
#pragma once

#include "expr/tree.hpp"

namespace condjoin {

Parameter null_parameter();
Parameter string_parameter(std::string text);
Parameter list_parameter(const Column& members);

// The constant that `text` spells: a number, a duration, true, false or a string in single quotes. Anything
// else, and a code such as 007 or +44, is a string as it stands.
Parameter spelled_parameter(std::string_view text);

}  // namespace condjoin
