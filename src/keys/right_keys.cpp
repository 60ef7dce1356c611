#include "keys/right_keys.hpp"

#include <atomic>

#include "base/trace.hpp"
#include "keys/key_kernels.hpp"
#include "keys/row_test.hpp"

namespace condjoin {
namespace {

constexpr size_t kMostEmptyGroups = size_t{1} << 20;
constexpr uint64_t kLargestNarrowTop = UINT32_MAX - 2;

Shape shape_of(Op op) {
  constexpr Shape kShapes[] = {Shape::between, Shape::all_but_one, Shape::up_to,
                               Shape::up_to,   Shape::from,        Shape::from};
  return kShapes[static_cast<int>(op)];
}

// They come out sorted, so that the order in which conditions were written changes no plan.
std::vector<Dimension> find_dimensions(std::span<const Comparison> comparisons) {
  std::vector<Dimension> dimensions;
  for (size_t i = 0; i < comparisons.size(); ++i) {
    const Comparison& comparison = comparisons[i];
    if (comparison.only_side || is_group_key(comparison)) continue;
    const Shape shape = shape_of(comparison.op);
    const std::string& signature = signature_of(*comparison.subject);
    const auto known = std::ranges::find_if(dimensions, [&](const Dimension& other) {
      return other.signature == signature && other.shape != Shape::all_but_one && shape != Shape::all_but_one;
    });
    if (known == dimensions.end()) {
      dimensions.push_back({nullptr, shape, {i}, signature, comparison.text});
      continue;
    }
    if (known->shape != shape) known->shape = Shape::between;
    if (comparisons[known->comparisons.back()].text != comparison.text)
      known->text += " and " + comparison.text;
    known->comparisons.push_back(i);
  }
  std::ranges::sort(dimensions, {}, [](const Dimension& dimension) {
    return std::tie(dimension.signature, dimension.shape, dimension.text);
  });
  // An ordered axis sorts before the `!=` dimensions of the same operand, which share it.
  for (size_t d = 0; d < dimensions.size(); ++d) {
    Dimension& dimension = dimensions[d];
    dimension.axis = d > 0 && dimensions[d - 1].signature == dimension.signature
                         ? dimensions[d - 1].axis
                         : Axis::make(comparisons[dimension.comparisons[0]].subject,
                                      dimension.shape != Shape::all_but_one);
  }
  return dimensions;
}

}  // namespace

KeyColumns KeyColumns::permuted(std::span<const Row> rows) const {
  KeyColumns result{.wide = wide};
  for (size_t d = 0; d < size(); ++d) {
    (*this)[d].visit([&]<class Key>(const Key* keys) {
      auto array = std::make_shared<Buffer<std::byte>>(rows.size() * sizeof(Key));
      permute(keys, rows, reinterpret_cast<Key*>(array->data()));
      result.arrays.push_back(std::move(array));
    });
  }
  return result;
}

RightKeys::RightKeys(std::span<const Comparison> comparisons, size_t rows, size_t probes) : rows(rows) {
  const Phase phase("keys");
  dimensions = find_dimensions(comparisons);
  std::vector<const Comparison*> group_keys;
  for (const Comparison& comparison : comparisons) {
    if (is_group_key(comparison)) group_keys.push_back(&comparison);
  }
  groups = Buffer<uint32_t>(rows);
  const uint64_t most_direct =
      std::min(std::max(2 * rows, std::min(probes / 8, kMostEmptyGroups)) + 256, kMaxRows);
  if (!group_keys.empty()) equalities.emplace(group_keys, rows, most_direct, groups.data());
  fill_keys(comparisons);
  const size_t count = equalities ? equalities->count() : 1;
  const auto skips = [](uint32_t group, uint32_t next) { return next != uint64_t{group} + 1; };
  if (groups.empty() || groups[rows - 1] == kNoGroup ||
      std::ranges::adjacent_find(groups, skips) != groups.end()) {
    group_starts = count_group_starts(groups, count);
    if (groups.empty()) group_starts[1] = rows;
    return;
  }
  own_group_shift = groups[0];
  group_starts = Buffer<uint32_t>(count + 1);
  parallel_blocks(count + 1, [&, shift = groups[0]](size_t begin, size_t size) {
    for (size_t group = begin; group < begin + size; ++group)
      group_starts[group] = std::clamp<size_t>(group, shift, shift + rows) - shift;
  });
}

void RightKeys::fill_keys(std::span<const Comparison> comparisons) {
  keys.wide = std::ranges::any_of(
      dimensions, [](const Dimension& dimension) { return dimension.axis->top() > kLargestNarrowTop; });
  const size_t key_bytes = keys.wide ? 8 : 4;
  std::vector<std::unique_ptr<Locator>> own_keys;
  std::vector<std::byte*> outputs;
  for (const Dimension& dimension : dimensions) {
    own_keys.push_back(dimension.axis->own_keys());
    auto array = std::make_shared<Buffer<std::byte>>(rows * key_bytes);
    outputs.push_back(array->data());
    keys.arrays.push_back(std::move(array));
  }
  std::vector<RowTest> tests;
  for (const Comparison& comparison : comparisons) {
    if (comparison.only_side == Side::right) tests.emplace_back(comparison);
  }
  std::atomic<bool> drops_rows = !tests.empty();
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    uint32_t* group = &groups[begin];
    if (!equalities) std::fill_n(group, count, 0);
    for (const RowTest& test : tests) test.apply(begin, count, group);
    Places places;
    for (size_t d = 0; d < dimensions.size(); ++d) {
      own_keys[d]->locate(begin, count, places);
      const bool has_missing = store_keys(places.below, count, keys.wide, outputs[d] + begin * key_bytes);
      if (!has_missing || comparisons[dimensions[d].comparisons[0]].missing_subject_differs) continue;
      for (size_t i = 0; i < count; ++i) group[i] |= -uint32_t{places.below[i] == kMissingKey};
      drops_rows.store(true, std::memory_order_relaxed);
    }
  });
  if (!equalities && !drops_rows) groups = {};
}

Buffer<Row> RightKeys::sorted(KeyArray by, uint64_t largest, bool descending) const {
  return sort_rows({rows, groups.empty() ? nullptr : groups.data(), group_count(), by, largest, descending});
}

Buffer<Row> RightKeys::sorted_by(size_t dimension, bool descending) const {
  return sorted(keys[dimension], dimensions[dimension].axis->top(), descending);
}

std::string right_signature(std::span<const Comparison> comparisons) {
  std::string signature;
  // Dimensions know their comparisons by position, so one on the left alone holds its place.
  for (const Comparison& comparison : comparisons) {
    if (comparison.only_side != Side::left) signature += signature_of(*comparison.subject);
    signature += comparison.band ? "~" : ";";
  }
  return signature;
}

}  // namespace condjoin
