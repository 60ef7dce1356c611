// Writes to a large result without passing through the caches. That saves reading the lines that are about to
// be overwritten, and leaves the caches to the index and the inputs.
#pragma once

#include <cstddef>

namespace condjoin {

// A smaller result is better left in the cache.
inline constexpr size_t kLeastUncachedBytes = size_t{4} << 20;

// As memcpy. Other threads see the bytes once a parallel loop has started or ended.
void copy_uncached(void* out, const void* from, size_t bytes);

}  // namespace condjoin
