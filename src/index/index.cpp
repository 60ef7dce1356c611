#include "index/index.hpp"

namespace condjoin {

void group_ranges(const Boxes& boxes, std::span<const uint32_t> group_starts, uint32_t* begins,
                  uint32_t* ends) {
  const uint32_t* groups = boxes.groups.data();
  const size_t count = boxes.count;
  if (group_starts.size() == 2) {
    const uint32_t begin = group_starts[0], end = group_starts[1];
    for (size_t i = 0; i < count; ++i) begins[i] = begin & ~groups[i];
    for (size_t i = 0; i < count; ++i) ends[i] = end & ~groups[i];
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    // kNoGroup becomes the empty range from slot 0 to slot 0.
    const uint32_t next = groups[i] + 1;
    begins[i] = group_starts[next - (next != 0)];
    ends[i] = group_starts[next];
  }
}

}  // namespace condjoin
