// A glance at the order that the right rows already have. It only suggests what to try: whoever relies on an
// order checks every row.
#pragma once

#include "keys/right_keys.hpp"

namespace condjoin {

enum class KeyOrder {
  // The keys never fall within a group, as in a feed in order of time, or an export by key and then time.
  ascending,
  // Over the whole table, but for a few rows.
  nearly_ascending,
  nearly_descending,
  unknown,
};

// Reads a few stretches of rows: about 10 us.
KeyOrder glance_at_order(const RightKeys& right, size_t dimension);

}  // namespace condjoin
