// The small readings of one cell: missing values, booleans, infinities and addresses. Amounts are in
// io/amount.hpp, and dates and times in base/time_text.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/number_text.hpp"

namespace condjoin {

// Without the spaces, tabs and no-break spaces around it.
std::string_view trim_spaces(std::string_view text);

// The usual ways to write "no value": blank, NA, N/A, #N/A, null, none, NaN, NaT, "-", "." and \N.
bool means_missing(std::string_view cell);

// A dash as accounting formats print zero: one space before it, and more after.
inline bool is_accounting_dash(std::string_view cell) {
  return cell.starts_with(" -  ") && cell.find_first_not_of(' ', 2) == std::string_view::npos;
}

// true or false, in any letter case.
std::optional<bool> read_boolean(std::string_view cell);

// 1 for inf or infinity, and -1 for their negatives.
std::optional<int> read_infinity(std::string_view cell);

inline std::optional<int64_t> read_plain_integer(std::string_view cell) {
  return read_printed_integer<int64_t>(cell);
}

// An IPv4 or IPv6 address as a number. IPv4 lies where IPv6 maps it, in ::ffff:0:0/96.
struct Address {
  UInt128 bits = 0;

  static std::optional<Address> read(std::string_view cell);
  bool is_ipv4() const { return bits >> 32 == 0xFFFF; }
  uint32_t ipv4() const { return static_cast<uint32_t>(bits); }
};

}  // namespace condjoin
