// IP addresses and networks, read from text. An address is an exact number, so a network is a range that any
// index can search. All of IPv4 comes before IPv6, and no network of one holds an address of the other.
// Reading throws `address-invalid` for a text that is not one.
#pragma once

#include "expr/values.hpp"

namespace condjoin::ops {

Values address_of(const Values& text);

// Of a network such as 10.0.0.0/8. An address alone is a network of one.
Values first_address(const Values& network);
Values last_address(const Values& network);
Values prefix_length(const Values& network);

}  // namespace condjoin::ops
