#include "base/address.hpp"

#include <span>

#include "base/machine.hpp"

namespace condjoin {

std::optional<WrittenAddress> WrittenAddress::read(std::string_view text) {
  const bool is_ipv6 = text.find(':') != std::string_view::npos;
  WrittenAddress address{.bits = is_ipv6 ? kIpv6Bits : kIpv4Bits};
  uint8_t room[kIpv6Bits / 8];
  const std::span<uint8_t> bytes(room, address.bits / 8);
  if (!read_address_bytes(text, bytes)) return std::nullopt;
  for (const uint8_t byte : bytes) address.number = address.number << 8 | byte;
  return address;
}

}  // namespace condjoin
