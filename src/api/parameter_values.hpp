// Converts the public interface's parameters to the engine's.
#pragma once

#include "condjoin/condjoin.hpp"
#include "expr/tree.hpp"

namespace condjoin {

Parameters parameters_of(const ParameterValues& values);

}  // namespace condjoin
