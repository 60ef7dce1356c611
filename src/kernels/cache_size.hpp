// When a loop over scattered values should ask for them ahead.
#pragma once

#include <cstddef>

namespace condjoin {

// A smaller array stays in the second cache, beside the blocks in hand.
inline constexpr size_t kLeastPrefetchedBytes = size_t{1} << 19;

// The size to give `fetch` for values that have just been read, which it then does not ask for ahead.
inline constexpr size_t kInCache = 1;

}  // namespace condjoin
