#include "index/sorted_search.hpp"

#include "index/merge_search.hpp"
#include "index/run_kernels.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {
namespace {

// Building the levels costs about as much as one binary search for each this many keys.
constexpr size_t kKeysPerBinarySearch = 512;

// A shorter array has too few levels for a directory to save any.
constexpr size_t kLeastDirectoryKeys = 8192;
constexpr size_t kKeysPerDirectoryEntry = 3;
// The directory spans all but this share of the keys at either end, so that outliers do not stretch it.
constexpr size_t kKeysPerOutlier = 1024;

}  // namespace

std::shared_ptr<const SearchTree> SortedSearch::build_tree() const {
  const bool wide = keys_.stored.wide;
  auto tree = std::make_shared<SearchTree>(SearchTree{keys_,
                                                      size_,
                                                      order_ == Order::descending_in_stretches,
                                                      {.wide = wide},
                                                      {.wide = wide},
                                                      size_ - std::min(size_, kStepKeys)});
  keys_.stored.visit([&]<class Key>(const Key* below) {
    std::copy(below + tree->tail_begin, below + size_, reinterpret_cast<Key*>(tree->tail.add(kStepKeys)));
    for (size_t size = size_ / kStepKeys; size > 0; size /= kStepKeys) {
      auto* samples = reinterpret_cast<Key*>(tree->samples.add(size));
      parallel_ranges(size, kLightGrain, [=](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) samples[i] = below[kStepKeys * (i + 1) - 1];
      });
      below = samples;
    }
  });
  if (order_ == Order::ascending_throughout && size_ >= kLeastDirectoryKeys) build_directory(*tree);
  return tree;
}

void SortedSearch::build_directory(SearchTree& tree) const {
  const size_t outliers = size_ / kKeysPerOutlier;
  const uint64_t least = tree.least = keys_[outliers], span = keys_[size_ - 1 - outliers] - least;
  const int shift = tree.shift = std::bit_width(span / (2 * size_ / kKeysPerDirectoryEntry));
  const size_t entries = (span >> shift) + 1;
  tree.directory = Buffer<uint32_t>(entries + 1);
  const auto entry_of = [=](uint64_t key) {
    return std::min<size_t>((std::max(key, least) - least) >> shift, entries - 1);
  };
  uint32_t* directory = tree.directory.data();
  directory[0] = 0;
  // Each key notes that the next entry starts after it. An entry that none precedes starts with the one
  // before.
  parallel_ranges(entries, kLightGrain, [&](size_t first, size_t end) {
    const auto start_of = [&](size_t entry) {
      return first_failing(0, size_, [&](size_t at) { return entry_of(keys_[at]) < entry; });
    };
    const size_t begin = start_of(first), stop = start_of(end);
    std::fill(directory + first + 1, directory + end + 1, begin);
    keys_.stored.visit([=, key_shift = keys_.shift](const auto* stored) {
      for (size_t at = begin; at < stop; ++at) directory[entry_of(stored[at] + key_shift) + 1] = at + 1;
    });
    uint32_t start = begin;
    for (size_t entry = first + 1; entry <= end; ++entry)
      directory[entry] = start = std::max(start, directory[entry]);
  });
}

void SortedSearch::search(Searches searches, Expected expected) const {
  const auto [count, targets, positions, ends] = searches;
  if (count == 0 || size_ == 0) return;
  const auto is_early = [&](size_t searched) { return searched * kKeysPerBinarySearch < size_; };
  // A full block is seldom the last.
  if (count < kBlockRows && is_early(searched_) && is_early(searched_ += count)) {
    const bool descending = order_ == Order::descending_in_stretches;
    for (size_t i = 0; i < count; ++i) {
      positions[i] = first_failing(positions[i], ends[i], [&, target = targets[i]](size_t at) {
        return descending ? keys_[at] >= target : keys_[at] <= target;
      });
    }
    return;
  }
  const auto tree = tree_.get([&] {
    searched_ = size_;
    return build_tree();
  });
  search_tree(*tree, searches, expected);
}

void SortedSearch::run(Searches searches, Expected expected, uint32_t* cursor) const {
  uint32_t own_cursor = 0;
  alignas(64) uint32_t places[kBlockRows];
  const auto merges = [&](Searches some, size_t begin, size_t end) {
    if (!place_by_merging({keys_, begin, end}, {some.targets, some.count}, cursor ? *cursor : own_cursor,
                          places))
      return false;
    settle_at(some, places);
    return true;
  };
  if (order_ == Order::ascending_throughout && merges(searches, 0, size_)) return;
  if (order_ != Order::ascending_in_stretches || searches.count < kLeastMergedTargets)
    return search(searches, expected);

  // Neighbouring searches of one stretch are merged, and the rest searched.
  uint32_t breaks[kBlockRows + kListSlack];
  const size_t break_count = list_breaks(searches, breaks);
  if (2 * break_count > searches.count) return search(searches, expected);
  breaks[break_count] = searches.count;
  size_t done = 0, first = 0;
  for (const uint32_t end : std::span(breaks, break_count + 1)) {
    const size_t begin = std::exchange(first, end);
    if (end - begin < kLeastMergedTargets) continue;
    const auto [least, most] = hull_of(searches.slice(begin, end));
    if (merges(searches.slice(begin, end), least, most))
      search(searches.slice(std::exchange(done, end), begin), expected);
  }
  search(searches.slice(done, searches.count), expected);
}

void SortedSearch::narrow(const Boxes& boxes, size_t dimension, uint32_t* begins, uint32_t* ends) const {
  const Shape shape = boxes.dimensions[dimension].shape;
  const size_t count = boxes.count;
  alignas(64) uint64_t targets[kBlockRows];
  alignas(64) uint32_t uppers[kBlockRows];
  if (shape != Shape::from) {
    last_keys_of_boxes(boxes, dimension, targets);
    std::copy_n(begins, count, uppers);
    run({count, targets, uppers, ends});
  }
  if (shape != Shape::up_to) {
    keys_before_boxes(boxes, dimension, targets);
    run({count, targets, begins, shape == Shape::between ? uppers : ends});
  }
  if (shape != Shape::from) std::copy_n(uppers, count, ends);
}

}  // namespace condjoin
