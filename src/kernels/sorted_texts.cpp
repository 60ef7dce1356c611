#include "kernels/sorted_texts.hpp"

#include <numeric>

#include "base/block.hpp"
#include "kernels/sort_rows.hpp"

namespace condjoin {
namespace {

constexpr size_t kHeadBytes = 8;
// A bucket up to this size is sorted by comparing whole strings.
constexpr size_t kComparedDirectly = 24;

// The 8 bytes from `skip` on, padded with zeros, as a number in the same order.
uint64_t head_of(std::string_view text, size_t skip) {
  if (text.size() >= skip + kHeadBytes) return __builtin_bswap64(load_at<uint64_t>(text.data() + skip, 0));
  uint64_t head = 0;
  for (size_t i = skip; i < text.size(); ++i)
    head |= uint64_t{static_cast<uint8_t>(text[i])} << (56 - 8 * (i - skip));
  return head;
}

// The length of the prefix that the strings at `order` share. They are known to agree up to `from`, but for
// zero padding.
size_t shared_prefix(std::span<const std::string_view> texts, std::span<const Row> order, size_t from) {
  std::string_view prefix = texts[order[0]];
  for (const Row index : order) {
    const std::string_view text = texts[index];
    if (std::min(prefix.size(), text.size()) <= from) return from;
    if (text.starts_with(prefix)) continue;
    const auto differs = std::mismatch(prefix.begin() + from, prefix.end(), text.begin() + from, text.end());
    prefix = prefix.substr(0, differs.first - prefix.begin());
  }
  return prefix.size();
}

// Strings that agree on their first `agreed` bytes, and are not yet in order.
struct Bucket {
  std::span<Row> order;
  size_t agreed;
};

// Sorts a bucket by its next 8 distinguishing bytes, and lists the buckets that are left.
void split(std::span<const std::string_view> texts, Bucket bucket, std::vector<Bucket>& rest) {
  const std::span<Row> order = bucket.order;
  const auto ended = [&](Row index) { return texts[index].size() <= bucket.agreed; };
  if (order.size() <= kComparedDirectly || std::ranges::all_of(order, ended)) {
    std::ranges::sort(order, {}, [&](Row index) { return texts[index]; });
    return;
  }
  const size_t skip = shared_prefix(texts, order, bucket.agreed);
  Buffer<uint64_t> heads(order.size());
  parallel_ranges(order.size(), kLightGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) heads[i] = head_of(texts[order[i]], skip);
  });
  const Buffer<Row> moves =
      sort_rows({.rows = order.size(), .keys = {heads.data(), true}, .largest_key = UINT64_MAX});
  const Buffer<Row> before(order);
  for (size_t i = 0, start = 0; i < order.size(); ++i) {
    order[i] = before[moves[i]];
    if (i + 1 < order.size() && heads[moves[i + 1]] == heads[moves[i]]) continue;
    if (i > start) rest.push_back({order.subspan(start, i + 1 - start), skip + kHeadBytes});
    start = i + 1;
  }
}

}  // namespace

SortedTexts::SortedTexts(std::span<const std::string_view> distinct)
    : sorted_(distinct.size()), ranks_(distinct.size()), heads_(distinct.size()) {
  if (distinct.empty()) return;
  Buffer<Row> order = every_row(distinct.size());
  std::vector<Bucket> buckets;
  split(distinct, {order, 0}, buckets);
  constexpr size_t kMostTasks = 256;
  parallel_ranges(buckets.size(), 1 + buckets.size() / kMostTasks, [&](size_t begin, size_t end) {
    for (std::vector<Bucket> pending(buckets.begin() + begin, buckets.begin() + end); !pending.empty();) {
      const Bucket bucket = pending.back();
      pending.pop_back();
      split(distinct, bucket, pending);
    }
  });
  shared_prefix_ = shared_prefix(distinct, std::array{order[0], order[order.size() - 1]}, 0);
  parallel_ranges(order.size(), kLightGrain, [&](size_t begin, size_t end) {
    for (size_t rank = begin; rank < end; ++rank) {
      ranks_[order[rank]] = rank;
      sorted_[rank] = distinct[order[rank]];
      heads_[rank] = head_of(sorted_[rank], shared_prefix_);
    }
  });
}

void SortedTexts::count_up_to(std::span<const std::string_view> texts, uint32_t* counts,
                              uint8_t* equal) const {
  const size_t size = sorted_.size();
  uint64_t heads[kBlockRows];
  for (size_t i = 0; i < texts.size(); ++i) heads[i] = head_of(texts[i], shared_prefix_);
  // All texts take each step of the binary search together, so that their cache misses overlap. A step adds
  // `half` or 0 by masking, since a branch would be mispredicted half the time.
  std::fill_n(counts, texts.size(), 0);
  for (size_t length = size; length > 1; length -= length / 2) {
    const uint32_t half = length / 2;
    for (size_t i = 0; i < texts.size(); ++i)
      counts[i] += half & -uint32_t{heads_[counts[i] + half - 1] < heads[i]};
  }
  const std::string_view prefix = size ? sorted_[0].substr(0, shared_prefix_) : "";
  for (size_t i = 0; i < texts.size(); ++i) {
    equal[i] = false;
    if (size == 0 || !texts[i].starts_with(prefix)) {
      counts[i] = texts[i] < prefix ? 0 : size;
      continue;
    }
    const size_t first = counts[i] + (heads_[counts[i]] < heads[i]);
    // A galloping search bounds the strings with this head, among which whole strings decide.
    size_t ahead = 0;
    while (first + ahead < size && heads_[first + ahead] == heads[i]) ahead = 2 * ahead + 1;
    const auto* after = std::upper_bound(&sorted_[first], &sorted_[std::min(size, first + ahead)], texts[i]);
    counts[i] = after - sorted_.data();
    equal[i] = counts[i] > first && after[-1] == texts[i];
  }
}

}  // namespace condjoin
