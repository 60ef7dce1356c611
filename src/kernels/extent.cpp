// Plain loops that the compiler vectorises. Highway compiles them for each target and picks one at run time.
#include "kernels/extent.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/extent.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

Extent ExtentOf(const int64_t* values, const uint8_t* skipped, size_t count) {
  int64_t least = INT64_MAX, most = INT64_MIN;
  if (skipped) {
    for (size_t i = 0; i < count; ++i) {
      // A skipped value is replaced, by masking and not by a branch, with one that changes nothing.
      const int64_t skip = -int64_t{skipped[i] != 0};
      const int64_t kept = values[i] & ~skip;
      least = std::min(least, kept | (skip & INT64_MAX));
      most = std::max(most, kept | (skip & INT64_MIN));
    }
  } else {
    for (size_t i = 0; i < count; ++i) {
      least = std::min(least, values[i]);
      most = std::max(most, values[i]);
    }
  }
  return {least, most};
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(ExtentOf);

Extent extent_of(const int64_t* values, const uint8_t* skipped, size_t count) {
  return HWY_DYNAMIC_DISPATCH(ExtentOf)(values, skipped, count);
}

}  // namespace condjoin
#endif
