#include "filter/pattern.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "filter/quote.hpp"

namespace condjoin {

void Pattern::check(const std::string& pattern) {
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::value, "regex-bad-pattern", "The pattern {} {}", quote(pattern), why);
  };
  if (pattern.find_first_not_of(" \t\r\n") == std::string::npos)
    refuse("is blank. Write a pattern; \\s matches a space.");
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok()) {
    refuse(fmt::format("is not valid: {}. Use RE2 syntax, which has no look-around or back-references.",
                       regex.error()));
  }
  if (RE2::PartialMatch("", regex))
    refuse("matches the empty string. Make it need a character: + for *, and no empty side of |.");
}

}  // namespace condjoin
