#include "kernels/integer_table.hpp"

#include "base/parallel.hpp"
#include "kernels/extent.hpp"

namespace condjoin {
namespace {

class IntegerKeys final : public KeySource {
 public:
  explicit IntegerKeys(const uint64_t* values) : values_(values) {}
  void read(size_t begin, size_t count, SlotKey* keys) const override {
    for (size_t i = 0; i < count; ++i) keys[i] = {values_[begin + i], 0};
  }

 private:
  const uint64_t* values_;
};

}  // namespace

IntegerWindow window_of(std::span<const uint64_t> values, uint64_t limit) {
  if (values.empty()) return {0, 0};
  Extent all;
  const auto span = [&] { return static_cast<uint64_t>(all.most) - static_cast<uint64_t>(all.least); };
  for (size_t begin = 0; begin < values.size(); begin += kLightGrain) {
    const Extent some = extent_of(reinterpret_cast<const int64_t*>(&values[begin]), nullptr,
                                  std::min(kLightGrain, values.size() - begin));
    all = {std::min(all.least, some.least), std::max(all.most, some.most)};
    if (span() >= limit) break;
  }
  return {static_cast<uint64_t>(all.least), std::min(span(), limit) + 1};
}

IntegerTable::IntegerTable(std::span<const uint64_t> values, uint32_t* ids) {
  // At this width the array is as large as a hash table of distinct values, or too small to matter.
  constexpr uint64_t kEntriesPerValue = 8, kFreeEntries = 1024;
  const uint64_t limit = kEntriesPerValue * values.size() + kFreeEntries;
  const IntegerWindow window = window_of(values, limit);
  if (window.width > limit) {
    slots_ = SlotTable(IntegerKeys(values.data()), values.size(), ids);
    size_ = slots_.size();
    return;
  }
  least_ = window.least;
  direct_ = Buffer<uint32_t>(window.width + 1, kAbsentId);
  constexpr size_t kPrefetchAhead = 32;
  uint32_t next = 0;
  size_t done = 0;
  for (; done < values.size() && next < window.width; ++done) {
    if (done % kLightGrain == 0) check_interrupt();
    __builtin_prefetch(&direct_[values[std::min(done + kPrefetchAhead, values.size() - 1)] - window.least]);
    uint32_t& id = direct_[values[done] - window.least];
    // No branch: kAbsentId is above `next`, and every id that has been given is below it.
    const uint32_t known = id;
    id = std::min(known, next);
    next += known == kAbsentId;
    if (ids) ids[done] = id;
  }
  size_ = next;
  if (!ids) return;
  // Every value of the window has its id by now.
  parallel_ranges(values.size() - done, kLightGrain, [&](size_t begin, size_t end) {
    find(values.subspan(done + begin, end - begin), ids + done + begin);
  });
}

void IntegerTable::find(std::span<const uint64_t> values, uint32_t* ids) const {
  if (direct_.empty()) return slots_.find(IntegerKeys(values.data()), 0, values.size(), ids);
  const uint64_t least = least_, outside = direct_.size() - 1;
  const uint32_t* direct = direct_.data();
  for (size_t i = 0; i < values.size(); ++i) ids[i] = direct[std::min(values[i] - least, outside)];
}

}  // namespace condjoin
