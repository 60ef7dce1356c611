// Throwing coded errors, and the pieces that their messages are made of.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

#include "condjoin/error.hpp"

namespace condjoin {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, const char* code, fmt::format_string<Args...> text, Args&&... args) {
  throw Error(kind, code, fmt::format(text, std::forward<Args>(args)...));
}

// What a failed allocation is reported as, where std::bad_alloc cannot go.
Error out_of_memory();

// " Did you mean 'x'?" for the nearest of `choices`, or a list of the first few if none is near.
std::string suggestion(std::string_view given, std::span<const std::string> choices);

// The position of `given` in `choices`, ignoring case; otherwise an `option-invalid` error.
size_t choose_option(std::string_view option, std::string_view given, std::span<const std::string> choices);

// Of ASCII letters only.
std::string lowercase(std::string_view text);

// "1,234,567"
std::string with_commas(uint64_t number);

// "1.5 GiB"
std::string byte_size(double bytes);

}  // namespace condjoin
