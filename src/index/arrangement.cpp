#include "index/arrangement.hpp"

#include <atomic>

#include "keys/key_kernels.hpp"
#include "keys/key_order.hpp"

namespace condjoin {
namespace {

// A fall between neighbours is allowed only where a group starts. All falls are counted by a vector loop, and
// those at the starts are then taken off.
bool ascends_within_groups(KeyArray keys, std::span<const uint32_t> starts) {
  std::atomic<bool> falls = false;
  parallel_ranges(starts.back(), kLightGrain, [&](size_t first, size_t end) {
    first = std::max<size_t>(first, 1);
    if (falls || first >= end) return;
    size_t unexplained = count_falls(keys, first - 1, end);
    auto start = std::ranges::lower_bound(starts, first);
    // Empty groups repeat a start, which must count once.
    for (size_t seen = 0; unexplained > 0 && *start < end; seen = *start++) {
      if (*start != seen) unexplained -= keys[*start] < keys[*start - 1];
    }
    if (unexplained > 0) falls = true;
  });
  return !falls;
}

struct Grouped {
  Buffer<Row> rows;
  KeyColumns keys;
};

// One pass that reads the rows in order, and deals them and their keys to their groups.
Grouped deal_to_groups(const RightKeys& right) {
  Grouped grouped{Buffer<Row>(right.live_rows()), {.wide = right.wide}};
  std::vector<std::byte*> outputs(right.dimensions());
  for (std::byte*& output : outputs) output = grouped.keys.add(right.live_rows());
  const auto deal_block = [&](size_t begin, size_t count, const uint32_t* places) {
    scatter(places, count, grouped.rows.data(), [=](size_t i) { return begin + i; });
    for (size_t d = 0; d < outputs.size(); ++d) {
      right.view(d).stored.visit([&, shift = right.view(d).shift](const auto* stored) {
        const auto key_of = [=](size_t i) { return stored[begin + i] + shift; };
        if (right.wide) {
          scatter(places, count, reinterpret_cast<uint64_t*>(outputs[d]), key_of);
        } else {
          scatter(places, count, reinterpret_cast<uint32_t*>(outputs[d]), key_of);
        }
      });
    }
  };
  for_each_grouped_block(right.groups, right.group_sizes, deal_block);
  return grouped;
}

// The same rows in order of group, and otherwise as they were. Those that can match nothing are left out.
Buffer<Row> regroup(const RightKeys& right, Buffer<Row> rows) {
  if (right.groups.empty()) return rows;
  const Buffer<uint32_t> groups = permute(right.groups.data(), rows);
  Buffer<Row> grouped(right.live_rows());
  for_each_grouped_block(groups, count_groups(groups, right.group_count()),
                         [&](size_t begin, size_t count, const uint32_t* places) {
                           scatter(places, count, grouped.data(), [&](size_t i) { return rows[begin + i]; });
                         });
  return grouped;
}

}  // namespace

Arrangement::Arrangement(std::shared_ptr<const RightKeys> right, RowOrder order, KeyColumns keys)
    : right_(std::move(right)),
      order_(std::make_shared<RowOrder>(std::move(order))),
      keys_(std::move(keys)) {}

Arrangement::Arrangement(std::shared_ptr<const RightKeys> right, Buffer<Row> rows)
    : right_(std::move(right)), keys_(right_->keys_at(rows)) {
  const bool ascending = ascends_within_groups({rows.data()}, right_->group_starts());
  order_ = std::make_shared<RowOrder>(std::move(rows), ascending);
}

std::shared_ptr<const Arrangement> Arrangement::by_row(std::shared_ptr<const RightKeys> right) {
  const auto make = [&](RowOrder order, KeyColumns keys) {
    return std::make_shared<Arrangement>(right, std::move(order), std::move(keys));
  };
  if (right->groups.empty() || right->own_group_shift) return make(RowOrder::as_they_stand(right->rows), {});
  if (right->group_count() > kMostDealtGroups) return std::make_shared<Arrangement>(right, right->sorted());
  Grouped grouped = deal_to_groups(*right);
  return make(RowOrder(std::move(grouped.rows), true), std::move(grouped.keys));
}

std::shared_ptr<const Arrangement> Arrangement::by_key(std::shared_ptr<const RightKeys> right,
                                                       size_t dimension, bool descending) {
  if (right->own_group_shift) return by_row(std::move(right));
  const KeyOrder seen = descending ? KeyOrder::unknown : glance_at_order(*right, dimension);
  if (seen == KeyOrder::ascending) {
    if (auto unsorted = by_row(right); unsorted->ascends(dimension)) return unsorted;
  }
  if (seen != KeyOrder::unknown) {
    const bool backwards = seen == KeyOrder::nearly_descending;
    if (auto rows = sort_nearly_sorted(right->keys()[dimension], right->rows, backwards))
      return std::make_shared<Arrangement>(right, regroup(*right, std::move(*rows)));
  }
  return std::make_shared<Arrangement>(right, right->sorted_by(dimension, descending));
}

bool Arrangement::ascends_in_all() const {
  return *ascends_in_all_.get([&] {
    size_t dimension = 0;
    while (dimension < right_->dimensions() && ascends(dimension)) ++dimension;
    return std::make_shared<bool>(dimension == right_->dimensions());
  });
}

bool Arrangement::ascends(size_t dimension) const {
  if (right_->own_group_shift || (right_->lies_in_place() && order_->ascending)) return true;
  return ascends_within_groups(keys()[dimension], right_->group_starts());
}

}  // namespace condjoin
