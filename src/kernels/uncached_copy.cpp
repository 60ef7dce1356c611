#include "kernels/uncached_copy.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/uncached_copy.cpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Only whole lines are streamed, since a neighbouring range may share the first and the last.
void CopyUncached(uint8_t* out, const uint8_t* from, size_t bytes) {
  constexpr size_t kLineBytes = 64;
  const hn::CappedTag<uint8_t, kLineBytes> tag;
  const size_t head = std::min(bytes, -reinterpret_cast<uintptr_t>(out) % kLineBytes);
  const size_t tail = head + (bytes - head) / kLineBytes * kLineBytes;
  std::memcpy(out, from, head);
  for (size_t at = head; at < tail; at += hn::Lanes(tag))
    hn::Stream(hn::LoadU(tag, from + at), tag, out + at);
  std::memcpy(out + tail, from + tail, bytes - tail);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(CopyUncached);

void copy_uncached(void* out, const void* from, size_t bytes) {
  HWY_DYNAMIC_DISPATCH(CopyUncached)(static_cast<uint8_t*>(out), static_cast<const uint8_t*>(from), bytes);
}

}  // namespace condjoin
#endif
