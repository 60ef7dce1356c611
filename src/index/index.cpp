#include "index/index.hpp"

namespace condjoin {

void group_ranges(const Boxes& boxes, const uint32_t* group_starts, uint32_t* begins, uint32_t* ends) {
  for (size_t i = 0; i < boxes.count; ++i) {
    const uint32_t live = -uint32_t{boxes.groups[i] != kNoGroup}, group = boxes.groups[i] & live;
    begins[i] = group_starts[group] & live;
    ends[i] = group_starts[group + 1] & live;
  }
}

}  // namespace condjoin
