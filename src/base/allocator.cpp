#include "base/allocator.hpp"

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace condjoin {

void keep_freed_memory() {
#ifdef __GLIBC__
  // A few batches' worth stays. Larger blocks are rare, and go back to the kernel as soon as they are freed.
  constexpr int kMostKeptBytes = 32 << 20, kLargestReusedBlock = 4 << 20;
  mallopt(M_TRIM_THRESHOLD, kMostKeptBytes);
  mallopt(M_MMAP_THRESHOLD, kLargestReusedBlock);
#endif
}

}  // namespace condjoin
