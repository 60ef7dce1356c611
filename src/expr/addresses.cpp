#include "expr/addresses.hpp"

#include "base/address.hpp"
#include "base/error.hpp"
#include "base/number_text.hpp"
#include "base/quote.hpp"

namespace condjoin::ops {
namespace {

struct Network {
  UInt128 address = 0;
  int bits = kIpv4Bits;
  int prefix = kIpv4Bits;

  UInt128 host_mask() const { return prefix == bits ? 0 : ~UInt128{0} >> (kIpv6Bits - bits + prefix); }
};

std::optional<Network> read_address(std::string_view text) {
  const std::optional<WrittenAddress> address = WrittenAddress::read(text);
  if (!address) return std::nullopt;
  return Network{.address = address->number, .bits = address->bits, .prefix = address->bits};
}

std::optional<Network> read_network(std::string_view text) {
  const size_t slash = text.find('/');
  std::optional<Network> network = read_address(text.substr(0, slash));
  if (!network || slash == std::string_view::npos) return network;
  const std::optional<uint8_t> prefix = read_printed_integer<uint8_t>(text.substr(slash + 1));
  if (!prefix || *prefix > network->bits) return std::nullopt;
  network->prefix = *prefix;
  return network;
}

// IPv4 takes the numbers just below 0.
void store_address(UInt128 address, int bits, ExactBlock& out, size_t i, size_t count) {
  if (bits == kIpv4Bits) {
    const int64_t value = static_cast<int64_t>(address) - (int64_t{1} << kIpv4Bits);
    return out.edit([=](auto* ticks) { ticks[i] = value; });
  }
  const bool fits_wide = static_cast<Int128>(address) >= 0;
  out.widen(fits_wide ? ExactBlock::Width::wide : ExactBlock::Width::big, count);
  out.edit([=]<class Int>(Int* ticks) { ticks[i] = static_cast<Int>(address); });
}

// A node for which store(network, block, row, count) sets each row that has a text.
template <class Store>
Values map_networks(std::string_view name, Family family, const Values& text, bool allows_prefix,
                    Store store) {
  Values result = exact_shape(family, make_type("l"));
  result.reader = Values::ReadExact([=, source = text.written](Inputs in, const RowBlock& block,
                                                               ExactBlock& out) {
    const Scratch<StringBlock> read;
    in[0]->read(block, *read);
    out.reset(block.count);
    for (size_t i = 0; i < block.count; ++i) {
      if (read->states[i] != kFinite) {
        out.spell_out_states(block.count);
        out.states[i] = kMissing;
        continue;
      }
      const std::string_view cell = read->texts[i];
      const std::optional<Network> network = allows_prefix ? read_network(cell) : read_address(cell);
      if (!network) {
        fail(ErrorKind::value, "address-invalid",
             "{0} holds {1}, which is not {2}. Correct it, or make it null, as in if({0} = '-', null, {0}).",
             source ? source->text() : "x", quote(cell),
             allows_prefix ? "a network such as 10.0.0.0/8" : "an IPv4 or IPv6 address");
      }
      store(*network, out, i, block.count);
    }
  });
  return node(std::move(result), name, {text});
}

void store_first(const Network& network, ExactBlock& out, size_t i, size_t count) {
  store_address(network.address & ~network.host_mask(), network.bits, out, i, count);
}

void store_last(const Network& network, ExactBlock& out, size_t i, size_t count) {
  store_address(network.address | network.host_mask(), network.bits, out, i, count);
}

}  // namespace

Values address_of(const Values& text) {
  return map_networks("ip", Family::address, text, false, store_first);
}

Values first_address(const Values& network) {
  return map_networks("first address", Family::address, network, true, store_first);
}

Values last_address(const Values& network) {
  return map_networks("last address", Family::address, network, true, store_last);
}

Values prefix_length(const Values& network) {
  return map_networks(
      "prefix_length", Family::number, network, true,
      [](const Network& read, ExactBlock& out, size_t i, size_t) { out.narrow[i] = read.prefix; });
}

}  // namespace condjoin::ops
