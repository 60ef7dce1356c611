// Reads an IP address from text, for the expression language and for the cells of files.
#pragma once

#include <optional>
#include <string_view>

#include "base/number_text.hpp"

namespace condjoin {

inline constexpr int kIpv4Bits = 32;
inline constexpr int kIpv6Bits = 128;

struct WrittenAddress {
  UInt128 number = 0;
  int bits = kIpv4Bits;

  // The whole text is a dotted IPv4 address or an IPv6 address, or the result is empty.
  static std::optional<WrittenAddress> read(std::string_view text);
};

}  // namespace condjoin
