#include "keys/key_order.hpp"

#include <array>

namespace condjoin {
namespace {

// The glance reads this many stretches of neighbouring rows, spread over the table.
constexpr size_t kStretches = 3;
constexpr size_t kStretchRows = 1024;
constexpr size_t kRememberedGroups = 256;
// With fewer pairs of rows from one group in sight, their order may be chance.
constexpr size_t kConvincingPairs = 32;
// Keys are nearly in order if at most one step in this many goes the wrong way.
constexpr size_t kStepsPerException = 16;

// Counts the steps from one key to the next, and those that go down.
struct Steps {
  size_t all = 0, down = 0;

  void add(uint64_t from, uint64_t to) {
    ++all;
    down += to < from;
  }
};

}  // namespace

KeyOrder glance_at_order(const RightKeys& right, size_t dimension) {
  if (right.lies_in_place()) return KeyOrder::ascending;
  const KeyView& keys = right.view(dimension);
  Steps overall, in_groups;
  for (size_t stretch = 0; stretch < kStretches; ++stretch) {
    const size_t begin = stretch * right.rows / kStretches;
    const size_t end = std::min(begin + kStretchRows, (stretch + 1) * right.rows / kStretches);
    // The last row seen of each group, in a small table where groups that collide replace each other.
    std::array<Row, kRememberedGroups> last_rows;
    last_rows.fill(kNoRow);
    const auto group_of = [&](size_t row) { return right.groups.empty() ? 0 : right.groups[row]; };
    for (size_t row = begin; row < end; ++row) {
      if (row > begin) overall.add(keys[row - 1], keys[row]);
      if (group_of(row) == kNoGroup) continue;
      const Row last = std::exchange(last_rows[group_of(row) % kRememberedGroups], row);
      if (last != kNoRow && group_of(last) == group_of(row)) in_groups.add(keys[last], keys[row]);
    }
  }
  if (overall.down == 0 || (in_groups.down == 0 && in_groups.all >= kConvincingPairs))
    return KeyOrder::ascending;
  if (overall.down * kStepsPerException <= overall.all) return KeyOrder::nearly_ascending;
  if ((overall.all - overall.down) * kStepsPerException <= overall.all) return KeyOrder::nearly_descending;
  return KeyOrder::unknown;
}

}  // namespace condjoin
