#include "kernels/integer_table.hpp"

#include <array>

#include "base/parallel.hpp"
#include "kernels/extent.hpp"
#include "kernels/row_mask.hpp"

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

IntegerRange range_holding(std::span<const uint64_t> values, uint64_t limit) {
  if (values.empty()) return {0, 0};
  Extent all;
  const auto span = [&] { return static_cast<uint64_t>(all.most) - static_cast<uint64_t>(all.least); };
  for (size_t begin = 0; begin < values.size(); begin += kLightGrain) {
    all.include(extent_of(reinterpret_cast<const int64_t*>(&values[begin]), nullptr,
                          std::min(kLightGrain, values.size() - begin)));
    if (span() >= limit) break;
  }
  return {static_cast<uint64_t>(all.least), std::min(span(), limit) + 1};
}

IntegerTable::IntegerTable(std::span<const uint64_t> values, uint32_t* ids) {
  // At this width the array is as large as a hash table of distinct values, or too small to matter.
  constexpr uint64_t kEntriesPerValue = 8, kFreeEntries = 1024;
  const uint64_t limit = kEntriesPerValue * values.size() + kFreeEntries;
  const IntegerRange range = range_holding(values, limit);
  if (range.width > limit) {
    slots_ = SlotTable(IntegerKeys(values.data()), values.size(), ids);
    size_ = slots_.size();
    return;
  }
  least_ = range.least;
  direct_ = Buffer<uint32_t>(range.width + 1, kAbsentId);
  constexpr size_t kPrefetchAhead = 32;
  uint32_t next = 0;
  size_t done = 0;
  for (; done < values.size() && next < range.width; ++done) {
    if (done % kLightGrain == 0) check_interrupt();
    __builtin_prefetch(&direct_[values[std::min(done + kPrefetchAhead, values.size() - 1)] - range.least]);
    uint32_t& id = direct_[values[done] - range.least];
    // No branch: kAbsentId is above `next`, and every id that has been given is below it.
    const uint32_t known = id;
    id = std::min(known, next);
    next += known == kAbsentId;
    if (ids) ids[done] = id;
  }
  size_ = next;
  if (!ids) return;
  // Every value of the range has its id by now.
  parallel_ranges(values.size() - done, kLightGrain, [&](size_t begin, size_t end) {
    find(values.subspan(done + begin, end - begin), ids + done + begin);
  });
}

void IntegerTable::add_filter(std::span<const uint64_t> values) {
  // A larger filter would not stay in the second cache.
  constexpr size_t kMostFilteredValues = size_t{1} << 18;
  if (direct_.empty() && values.size() <= kMostFilteredValues) filter_.emplace(size_).add(values);
}

size_t IntegerTable::find_filtered(std::span<const uint64_t> values, uint32_t* ids) const {
  constexpr size_t kStretch = 256;  // short, since the first that the filter fails on is wasted
  size_t done = 0;
  for (; done + kStretch <= values.size(); done += kStretch) {
    std::array<uint64_t, kStretch / 64> mask;
    mask.fill(~uint64_t{0});
    keep_in_filter(&values[done], filter_->bits.data(), filter_->shift, mask.size(), mask.data());
    const size_t passed = count_rows(mask);
    if (passed > kStretch / 2) break;
    Row rows[kStretch + kListSlack];
    list_rows(mask, passed, done, rows);
    uint64_t candidates[kStretch];
    for (size_t i = 0; i < passed; ++i) candidates[i] = values[rows[i]];
    uint32_t found[kStretch];
    slots_.find(IntegerKeys(candidates), 0, passed, found);
    std::fill_n(ids + done, kStretch, kAbsentId);
    for (size_t i = 0; i < passed; ++i) ids[rows[i]] = found[i];
  }
  return done;
}

void IntegerTable::find(std::span<const uint64_t> values, uint32_t* ids) const {
  if (direct_.empty()) {
    const size_t done = filter_ ? find_filtered(values, ids) : 0;
    return slots_.find(IntegerKeys(values.data() + done), 0, values.size() - done, ids + done);
  }
  const uint64_t least = least_, outside = direct_.size() - 1;
  const uint32_t* direct = direct_.data();
  for (size_t i = 0; i < values.size(); ++i) ids[i] = direct[std::min(values[i] - least, outside)];
}

}  // namespace condjoin
