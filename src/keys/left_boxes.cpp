#include "keys/left_boxes.hpp"

#include "kernels/present_rows.hpp"
#include "kernels/row_mask.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {

LeftBoxes::LeftBoxes(std::span<const Comparison> comparisons, std::vector<Dimension> dimensions,
                     std::shared_ptr<const RightKeys> right, size_t rows)
    : right_(std::move(right)), dimensions_(std::move(dimensions)), rows_(rows) {
  for (const Comparison& comparison : comparisons) {
    if (is_group_key(comparison))
      group_keys_.push_back(right_->equalities->axis(group_keys_.size()).locator(comparison));
    if (comparison.only_side == Side::left) tests_.emplace_back(comparison);
  }
  locate_bounds(comparisons);
}

LeftBoxes::LeftBoxes(std::span<const Comparison> comparisons, std::vector<Dimension> dimensions,
                     std::shared_ptr<const RightKeys> right, Buffer<uint32_t> groups)
    : right_(std::move(right)),
      dimensions_(std::move(dimensions)),
      rows_(groups.size()),
      known_groups_(std::move(groups)) {
  locate_bounds(comparisons);
}

void LeftBoxes::locate_bounds(std::span<const Comparison> comparisons) {
  for (size_t d = 0; d < dimensions_.size(); ++d) {
    std::vector<Bound>& bounds = bounds_.emplace_back();
    for (const size_t i : dimensions_[d].comparisons) {
      bounds.push_back({right_->axes[d]->locator(comparisons[i]), comparisons[i].op,
                        comparisons[i].missing_bound_differs});
    }
  }
}

Buffer<Row> LeftBoxes::rows_in_groups() const {
  RowMask found(ceil_div(rows_, 64));
  parallel_blocks(rows_, [&](size_t begin, size_t count) {
    alignas(64) uint32_t groups[kBlockRows];
    right_->equalities->find(group_keys_, begin, count, groups);
    const uint32_t* starts = right_->group_starts().data();
    for (size_t at = 0; at < count; at += 64) {
      uint64_t word = 0;
      for_each_bit(present_bits({groups + at, std::min<size_t>(64, count - at)}), [&](uint32_t bit) {
        const uint32_t group = groups[at + bit];
        word |= uint64_t{starts[group] != starts[group + 1]} << bit;
      });
      found[(begin + at) / 64] = word;
    }
  });
  Buffer<Row> rows(count_rows(found));
  list_rows(found, rows.size(), 0, rows.data());
  return rows;
}

void LeftBoxes::find_groups(size_t begin, size_t count, uint32_t* groups) const {
  if (!known_groups_.empty()) {
    std::copy_n(&known_groups_[begin], count, groups);
  } else if (right_->equalities) {
    right_->equalities->find(group_keys_, begin, count, groups);
  } else {
    std::fill_n(groups, count, 0);
  }
  for (const RowTest& test : tests_) test.apply(begin, count, groups);
}

void LeftBoxes::find_edges(size_t dimension, Edge edge, size_t begin, size_t count, uint64_t* edges) const {
  bool is_first = true;
  for (const Bound& bound : bounds_[dimension]) {
    if (bounds_from_above(bound.op) != (edge == Edge::high)) continue;
    alignas(64) uint64_t others[kBlockRows];
    bound.locator->find_edges(begin, count, bound.op, is_first ? edges : others);
    if (!std::exchange(is_first, false)) tighten_edges(others, bound.op, count, edges);
  }
  if (is_first) repeat_key(edge == Edge::high ? right_->axes[dimension]->top() : kLowestKey, count, edges);
}

void LeftBoxes::fill(size_t begin, size_t count, Boxes& out, size_t at) const {
  uint32_t* groups = &out.groups[at];
  find_groups(begin, count, groups);
  for (size_t d = 0; d < bounds_.size(); ++d) {
    uint64_t *low = out.low(d) + at, *width = out.width(d) + at;
    if (const Bound& bound = bounds_[d][0]; bound.op == Op::ne) {
      Places places;
      bound.locator->locate(begin, count, places);
      exclude_keys(places, count, bound.missing_differs, low, width, groups);
    } else {
      find_edges(d, Edge::low, begin, count, low);
      find_edges(d, Edge::high, begin, count, width);
      finish_ranges(count, low, width, groups);
    }
  }
}

}  // namespace condjoin
