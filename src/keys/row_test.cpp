#include "keys/row_test.hpp"

#include "expr/cell_test.hpp"
#include "expr/values.hpp"
#include "kernels/sort_rows.hpp"

namespace condjoin {

void RowTest::apply(size_t begin, size_t count, uint32_t* groups) const {
  uint64_t passing[kMaskWords];
  set_rows(count, passing);
  condition_->test({begin, count}, passing);
  for (size_t at = 0; at < count; at += 64) {
    const uint64_t failing = ~passing[at / 64] & low_bits(count - at);
    for_each_bit(failing, [&](uint32_t bit) { groups[at + bit] = kNoGroup; });
  }
}

}  // namespace condjoin
