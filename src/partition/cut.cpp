#include "partition/cut.hpp"

#include <map>

#include "keys/axis.hpp"
#include "keys/key_kernels.hpp"
#include "keys/right_keys.hpp"

namespace condjoin {
namespace {

// Of a side's operands, this many are tried: the cuts grow as their square.
constexpr size_t kTriedOperands = 4;

// The conditions, turned so that the owner is on the right.
Conditions turned(const Conditions& conditions, Side owner) {
  return owner == Side::right ? conditions : conditions.swapped();
}

// An operand of the owner, the positions of the comparisons that bound it, and from which directions they do.
struct BoundedOperand {
  std::vector<uint32_t> bounds;
  bool above = false, below = false;
};

// Those that are bounded from both directions come first.
std::vector<BoundedOperand> bounded_operands(const Conditions& conditions, Side owner, const Table& own,
                                             const Table& other) {
  std::map<std::string, BoundedOperand> by_signature;
  const std::vector<Comparison> comparisons = bind_conditions(turned(conditions, owner), other, own);
  for (uint32_t i = 0; i < comparisons.size(); ++i) {
    const Comparison& comparison = comparisons[i];
    if (comparison.only_side || !is_ordering(comparison.op)) continue;
    BoundedOperand& operand = by_signature[signature_of(*comparison.subject)];
    operand.bounds.push_back(i);
    (bounds_from_above(comparison.op) ? operand.above : operand.below) = true;
  }
  std::vector<BoundedOperand> operands;
  operands.reserve(by_signature.size());
  for (auto& [signature, operand] : by_signature) operands.push_back(std::move(operand));
  std::stable_partition(operands.begin(), operands.end(),
                        [](const auto& operand) { return operand.above && operand.below; });
  operands.resize(std::min(operands.size(), kTriedOperands));
  return operands;
}

// Calls use(row, below, above) with the place of each row.
template <class Use>
void for_each_place(const Locator& locator, size_t rows, const Use& use) {
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    Places places;
    locator.locate(begin, count, places);
    for (size_t i = 0; i < count; ++i) use(begin + i, places.below[i], places.above[i]);
  });
}

// On the axis of one operand's marks: the last key at or below the least and the most value that each row
// has or asks for. `high` is kMissingKey for a row that can match nothing.
struct Ranges {
  Buffer<uint64_t> marks, low, high;
};

Ranges find_ranges(const Conditions& conditions, std::span<const uint32_t> bounds, const Table& marks,
                   const Table& other, bool of_owner, const Table& rows) {
  const std::vector<Comparison> all = bind_conditions(conditions, of_owner ? other : rows, marks);
  std::vector<Comparison> comparisons;
  for (const uint32_t position : bounds) comparisons.push_back(all.at(position));
  const auto axis = Axis::make(comparisons[0].subject, true);
  Ranges ranges{Buffer<uint64_t>(marks.rows), Buffer<uint64_t>(rows.rows, 0),
                Buffer<uint64_t>(rows.rows, UINT64_MAX)};
  const auto own_keys = axis->own_keys();
  for_each_block(0, marks.rows, [&](size_t begin, size_t count) {
    Places places;
    own_keys->locate(begin, count, places);
    std::copy_n(places.below, count, &ranges.marks[begin]);
  });
  if (of_owner) {
    const Comparison itself{comparisons[0].subject, Op::le,
                            bind_conditions(conditions, other, rows).at(bounds[0]).subject};
    for_each_place(*axis->locator(itself), rows.rows,
                   [&](size_t row, uint64_t below, uint64_t) { ranges.low[row] = ranges.high[row] = below; });
    return ranges;
  }
  for (const Comparison& comparison : comparisons) {
    for_each_place(*axis->locator(comparison), rows.rows, [&](size_t row, uint64_t below, uint64_t above) {
      uint64_t &low = ranges.low[row], &high = ranges.high[row];
      if (below == kMissingKey) {
        high = kMissingKey;  // which is the least key, so later bounds keep it
        return;
      }
      if (!bounds_from_above(comparison.op)) low = std::max(low, below);
      // A strict bound that is exactly at a key leaves that key out.
      const bool excludes_key = comparison.op == Op::lt && below == above;
      if (bounds_from_above(comparison.op)) high = std::min(high, below - (excludes_key ? 1 : 0));
    });
  }
  return ranges;
}

}  // namespace

std::vector<Cut> possible_cuts(const Conditions& conditions, const Table& left, const Table& right) {
  std::vector<Cut> cuts;
  for (const Side owner : {Side::right, Side::left}) {
    const auto operands = owner == Side::right ? bounded_operands(conditions, owner, right, left)
                                               : bounded_operands(conditions, owner, left, right);
    for (const BoundedOperand& start : operands) {
      cuts.push_back({owner, start.bounds, start.bounds});
      // An interval: a start that is bounded only from above, and an end only from below.
      for (const BoundedOperand& end : operands) {
        if (!start.below && !end.above) cuts.push_back({owner, start.bounds, end.bounds});
      }
    }
  }
  if (cuts.empty()) cuts.emplace_back();
  return cuts;
}

Footprints find_footprints(const Conditions& conditions, const Cut& cut, const Table& left,
                           const Table& right, Side side, const Table& rows) {
  const bool of_owner = side == cut.owner;
  const Table &marks = cut.owner == Side::left ? left : right,
              &other = cut.owner == Side::left ? right : left;
  if (cut.start.empty() || marks.rows == 0)
    return {Buffer<uint64_t>(rows.rows, kLowestKey), Buffer<uint64_t>(rows.rows, kLowestKey)};
  const auto ranges_of = [&](std::span<const uint32_t> bounds) {
    return find_ranges(turned(conditions, cut.owner), bounds, marks, other, of_owner, rows);
  };
  // The owner reaches from its start to its end. The other side reaches from its lower bounds, which are on
  // the owner's end, to its upper bounds, which are on the owner's start.
  Ranges first = ranges_of(of_owner ? cut.start : cut.end);
  if (cut.start == cut.end) {
    Buffer<uint64_t> same_marks{std::span<const uint64_t>(first.marks)};
    return {std::move(first.low), std::move(first.high), std::move(first.marks), std::move(same_marks)};
  }
  Ranges last = ranges_of(of_owner ? cut.end : cut.start);
  for (size_t row = 0; row < rows.rows; ++row) {
    if (first.high[row] == kMissingKey) last.high[row] = kMissingKey;
  }
  return {std::move(first.low), std::move(last.high), std::move(first.marks), std::move(last.marks)};
}

Stripes::Stripes(const Footprints& footprints, bool of_owner, std::span<const Split> splits)
    : footprints_(&footprints) {
  for (const Split& split : splits) {
    from_.push_back(footprints.from_mark[of_owner ? split.start : split.end]);
    to_.push_back(footprints.to_mark[of_owner ? split.end : split.start]);
  }
  std::ranges::sort(from_);
  std::ranges::sort(to_);
}

}  // namespace condjoin
