// Converts the public interface's parameters to the engine's.
#pragma once

#include "condjoin/condjoin.hpp"
#include "expr/tree.hpp"

namespace condjoin {

// A number becomes the constant that its text would be in an expression, and NaN becomes null.
Parameters parameters_of(const ParameterValues& values);

}  // namespace condjoin
