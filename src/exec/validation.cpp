#include "exec/validation.hpp"

#include "base/error.hpp"

namespace condjoin {

void fail_validation(Side side, uint64_t row, uint64_t match_count) {
  const char* other = side == Side::left ? "right" : "left";
  fail_validation(side, row, fmt::format("{} {} rows", with_commas(match_count), other));
}

void fail_validation(Side side, uint64_t row, std::string_view matches) {
  const bool is_left = side == Side::left;
  fail(ErrorKind::value, "validation-failed",
       "{} row {} (counted from 0) matches {}, and validate allows one. Remove the overlap from {}, or drop "
       "validate{}.",
       is_left ? "Left" : "Right", row, matches, table_name(opposite(side)),
       is_left ? " and choose with keep" : "");
}

}  // namespace condjoin
