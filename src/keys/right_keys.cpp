#include "keys/right_keys.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/trace.hpp"
#include "keys/key_kernels.hpp"
#include "keys/row_test.hpp"

namespace condjoin {
namespace {

// Equality keys index an array directly, with no hash table, while it has at most about kDirectGroupsPerRow
// entries for each right row, or one for every kProbesPerEmptyGroup left rows.
constexpr size_t kDirectGroupsPerRow = 2;
constexpr size_t kProbesPerEmptyGroup = 8;
constexpr size_t kMostEmptyGroups = size_t{1} << 20;
constexpr size_t kAlwaysDirectGroups = 256;
// An axis with a higher top needs 64-bit keys. The margin keeps the bounds just past the top from wrapping.
constexpr uint64_t kLargestNarrowTop = UINT32_MAX - 2;

size_t key_bytes(bool wide) { return wide ? sizeof(uint64_t) : sizeof(uint32_t); }

uint64_t most_direct_groups(size_t rows, size_t probes) {
  const size_t for_probes = std::min(probes / kProbesPerEmptyGroup, kMostEmptyGroups);
  return std::min(std::max(kDirectGroupsPerRow * rows, for_probes) + kAlwaysDirectGroups, kMaxRows);
}

// A range sorts before the `!=` dimensions of the same operand, which then share its axis.
std::vector<std::shared_ptr<const Axis>> make_axes(std::span<const Comparison> comparisons,
                                                   std::span<const Dimension> dimensions) {
  std::vector<std::shared_ptr<const Axis>> axes;
  for (size_t d = 0; d < dimensions.size(); ++d) {
    const Dimension& dimension = dimensions[d];
    if (d > 0 && dimensions[d - 1].signature == dimension.signature) {
      axes.push_back(axes.back());
    } else {
      axes.push_back(Axis::make(comparisons[dimension.comparisons[0]].subject, dimension.is_range()));
    }
  }
  return axes;
}

// Whether each group is one more than the last, and none is kNoGroup.
bool counts_up(std::span<const uint32_t> groups) {
  if (groups.empty() || groups.back() == kNoGroup || groups.back() != uint64_t{groups[0]} + groups.size() - 1)
    return false;
  std::atomic<bool> skips = false;
  parallel_blocks(groups.size(), [&](size_t begin, size_t count) {
    uint32_t differences = 0;
    for (uint32_t row = begin, first = groups[0]; row < begin + count; ++row)
      differences |= groups[row] ^ (first + row);
    if (differences != 0) skips = true;
  });
  return !skips;
}

}  // namespace

std::byte* KeyColumns::add(size_t rows) {
  auto array = std::make_shared<Buffer<std::byte>>(rows * key_bytes(wide));
  arrays.push_back(array);
  return array->data();
}

KeyColumns KeyColumns::permuted(std::span<const Row> rows) const {
  KeyColumns result{.wide = wide};
  for (size_t d = 0; d < size(); ++d) {
    (*this)[d].visit([&]<class Key>(const Key* keys) {
      permute(keys, rows, reinterpret_cast<Key*>(result.add(rows.size())));
    });
  }
  return result;
}

RightKeys::RightKeys(std::span<const Comparison> comparisons, std::span<const Dimension> dimensions,
                     size_t rows, size_t probes)
    : rows(rows) {
  const Phase phase("keys");
  axes = make_axes(comparisons, dimensions);
  wide = std::ranges::any_of(axes, [](const auto& axis) { return axis->top() > kLargestNarrowTop; });

  std::vector<const Comparison*> group_keys;
  std::vector<RowTest> tests;
  for (const Comparison& comparison : comparisons) {
    if (is_group_key(comparison)) group_keys.push_back(&comparison);
    if (comparison.only_side == Side::right) tests.emplace_back(comparison);
  }
  if (!group_keys.empty() || !tests.empty()) groups = Buffer<uint32_t>(rows);
  if (!group_keys.empty())
    equalities.emplace(group_keys, rows, most_direct_groups(rows, probes), groups.data());
  if (!tests.empty()) {
    parallel_blocks(rows, [&](size_t begin, size_t count) {
      if (!equalities) std::fill_n(&groups[begin], count, 0);
      for (const RowTest& test : tests) test.apply(begin, count, &groups[begin]);
    });
  }
  read_keys(comparisons, dimensions, !groups.empty());
  size_groups();
}

void RightKeys::read_keys(std::span<const Comparison> comparisons, std::span<const Dimension> dimensions,
                          bool has_groups) {
  lies_in_place_ = !axes.empty() && std::ranges::all_of(axes, &Axis::ascending_column);
  if (lies_in_place_) {
    for (const auto& axis : axes) views_.push_back({{axis->ascending_column(), true}, axis->key_shift()});
    return;
  }
  // A row that misses a key matches nothing. Most tables have none, so the blocks that do are only noted.
  std::vector<std::atomic<bool>> incomplete(ceil_div(rows, kBlockRows));
  const auto drops_missing = [&](size_t d) {
    return !comparisons[dimensions[d].comparisons[0]].missing_subject_differs;
  };
  const auto computed = keys_.get([&] {
    return compute_keys([&](size_t d, size_t block) {
      if (drops_missing(d)) incomplete[block].store(true, std::memory_order_relaxed);
    });
  });
  for (size_t d = 0; d < axes.size(); ++d) views_.push_back({(*computed)[d]});
  if (std::ranges::none_of(incomplete, [](const auto& flag) { return flag.load(); })) return;

  if (!has_groups) groups = Buffer<uint32_t>(rows);
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    uint32_t* out = &groups[begin];
    if (!has_groups) std::fill_n(out, count, 0);
    for (size_t d = 0; incomplete[begin / kBlockRows] && d < axes.size(); ++d) {
      if (!drops_missing(d)) continue;
      // Or-ing all ones makes the group kNoGroup, without a branch.
      (*computed)[d].visit([=](const auto* keys) {
        for (size_t i = 0; i < count; ++i) out[i] |= -uint32_t{keys[begin + i] == kMissingKey};
      });
    }
  });
}

std::shared_ptr<const KeyColumns> RightKeys::compute_keys(const OnMissing& on_missing) const {
  auto keys = std::make_shared<KeyColumns>(KeyColumns{.wide = wide});
  std::vector<std::unique_ptr<Locator>> own_keys;
  std::vector<std::byte*> outputs;
  for (const auto& axis : axes) {
    own_keys.push_back(axis->own_keys());
    outputs.push_back(keys->add(rows));
  }
  parallel_blocks(axes.empty() ? 0 : rows, [&](size_t begin, size_t count) {
    Places places;
    for (size_t d = 0; d < axes.size(); ++d) {
      own_keys[d]->locate(begin, count, places);
      const bool has_missing = store_keys(places.below, count, wide, outputs[d] + begin * key_bytes(wide));
      if (has_missing) on_missing(d, begin / kBlockRows);
    }
  });
  return keys;
}

void RightKeys::size_groups() {
  const size_t count = equalities ? equalities->count() : 1;
  if (!counts_up(groups)) {
    group_sizes = count_groups(groups, count);
    if (groups.empty()) group_sizes.starts[1] = rows;
    return;
  }
  // Each row is alone in its group, so the groups' starts need no counting.
  own_group_shift = groups[0];
  group_sizes.starts = Buffer<uint32_t>(count + 1);
  parallel_blocks(count + 1, [&, shift = groups[0]](size_t begin, size_t size) {
    for (size_t group = begin; group < begin + size; ++group)
      group_sizes.starts[group] = std::clamp<size_t>(group, shift, shift + rows) - shift;
  });
}

const KeyColumns& RightKeys::keys() const {
  return *keys_.get([&] { return compute_keys([](size_t, size_t) {}); });
}

KeyColumns RightKeys::keys_at(std::span<const Row> some) const {
  if (!lies_in_place_) return keys().permuted(some);
  KeyColumns result{.wide = wide};
  for (const KeyView& view : views_) {
    std::byte* out = result.add(some.size());
    parallel_blocks(some.size(), [&](size_t begin, size_t count) {
      uint64_t keys[kBlockRows];
      for (size_t i = 0; i < count; ++i) keys[i] = view[some[begin + i]];
      store_keys(keys, count, wide, out + begin * key_bytes(wide));
    });
  }
  return result;
}

Buffer<Row> RightKeys::sorted(KeyArray by, uint64_t largest, bool descending) const {
  return sort_rows({rows, groups.empty() ? nullptr : groups.data(), group_count(), by, largest, descending});
}

Buffer<Row> RightKeys::sorted_by(size_t dimension, bool descending) const {
  if (lies_in_place_ && !descending) return sorted();
  return sorted(keys()[dimension], axes[dimension]->top(), descending);
}

std::string RightKeys::signature(std::span<const Comparison> comparisons,
                                 std::span<const Dimension> dimensions) {
  std::string signature;
  const auto add = [&](std::string_view role, bool matches_missing, std::string_view what) {
    signature += fmt::format("{} {} {}:{};", role, matches_missing, what.size(), what);
  };
  for (const Comparison& comparison : comparisons) {
    if (is_group_key(comparison))
      add("group", comparison.missing_matches_missing, signature_of(*comparison.subject));
    if (comparison.only_side == Side::right) add("test", false, signature_of(*comparison.subject));
  }
  for (const Dimension& dimension : dimensions) {
    add(dimension.is_range() ? "range" : "unequal",
        comparisons[dimension.comparisons[0]].missing_subject_differs, dimension.signature);
  }
  return signature;
}

}  // namespace condjoin
