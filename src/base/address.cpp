#include "base/address.hpp"

#include <arpa/inet.h>

#include <span>

namespace condjoin {

std::optional<WrittenAddress> WrittenAddress::read(std::string_view text) {
  char terminated[INET6_ADDRSTRLEN];
  if (text.size() >= sizeof(terminated) || text.find('\0') != std::string_view::npos) return std::nullopt;
  terminated[text.copy(terminated, text.size())] = '\0';
  const bool is_ipv6 = text.find(':') != std::string_view::npos;
  uint8_t bytes[kIpv6Bits / 8];
  if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, terminated, bytes) != 1) return std::nullopt;
  WrittenAddress address{.bits = is_ipv6 ? kIpv6Bits : kIpv4Bits};
  for (const uint8_t byte : std::span(bytes, address.bits / 8)) address.number = address.number << 8 | byte;
  return address;
}

}  // namespace condjoin
