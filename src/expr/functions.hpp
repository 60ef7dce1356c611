// The table of scalar functions. A new function is one record in functions.cpp.
#pragma once

#include "expr/values.hpp"

namespace condjoin {

struct ScalarFunction {
  // What the arguments are, which tells the binder how to check and unpack them.
  enum class Takes {
    alike,  // values of one family, of which the result is one
    numbers,
    text,
    times,
    intervals,  // `bind` gets the start and the end of each
    points,     // `bind` gets the coordinates of each
  };

  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  Takes takes;
  std::string_view example;
  // Numbers and text have been checked already.
  Values (*bind)(const std::vector<Values>& arguments);
};

// Null if there is none of this name.
const ScalarFunction* find_scalar_function(std::string_view name);

// The function of a call. Throws `function-unknown`, naming the nearest known one, or `condition-syntax` if
// the number of arguments is wrong.
const ScalarFunction& function_of(const Expr& call);

// The ends of `cidr(network)`, into which `in` is spelled out. No text can name them.
inline constexpr std::string_view kFirstAddress = "first address of";
inline constexpr std::string_view kLastAddress = "last address of";

}  // namespace condjoin
