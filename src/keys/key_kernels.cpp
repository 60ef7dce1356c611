// Plain loops that the compiler vectorises. Highway compiles them for each target and picks one at run time.
#include "keys/key_kernels.hpp"

#include <cmath>

#include "expr/blocks.hpp"
#include "expr/float_order.hpp"
#include "kernels/slot_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "keys/key_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

void PlaceOnLine(const int64_t* HWY_RESTRICT values, const uint8_t* HWY_RESTRICT states, size_t count,
                 const KeyLine line, Places& out) {
  uint64_t* HWY_RESTRICT below = out.below;
  uint64_t* HWY_RESTRICT above = out.above;
  const uint64_t inexact = line.inexact;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t before = -uint64_t{values[i] < line.least}, after = -uint64_t{values[i] > line.most};
    const uint64_t key = static_cast<uint64_t>(values[i]) * line.factor + line.shift;
    below[i] = (key & ~(before | after)) | (kLowestKey & before) | ((line.top - 1) & after);
    above[i] = below[i] + ((inexact | before | after) & 1);
  }
  if (!states) return;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t state = states[i], finite = -uint64_t{state == kFinite};
    const uint64_t special =
        (line.top & -uint64_t{state == kHighest}) | (kLowestKey & -uint64_t{state == kLowest});
    below[i] = (below[i] & finite) | special;
    above[i] = (above[i] & finite) | special;
  }
}

bool FloatOrdinals(const double* HWY_RESTRICT values, size_t count, int64_t* HWY_RESTRICT ordinals,
                   uint8_t* HWY_RESTRICT states) {
  uint64_t nans = 0;
  for (size_t i = 0; i < count; ++i) {
    ordinals[i] = ordinal_of(values[i]);
    nans |= static_cast<uint64_t>(kInfinityOrdinal - (std::bit_cast<int64_t>(values[i]) & INT64_MAX)) >> 63;
  }
  if (nans == 0) return false;
  for (size_t i = 0; i < count; ++i) states[i] = std::isnan(values[i]) ? kMissing : kFinite;
  return true;
}

void PlaceIds(const uint32_t* HWY_RESTRICT ids, size_t count, uint64_t if_null, Places& out) {
  for (size_t i = 0; i < count; ++i) {
    const uint64_t id = ids[i];
    out.set(i, id == kAbsentId ? kLowestKey : id == kNullId ? if_null : id + kFirstKey, id == kAbsentId);
  }
}

void AppendDigits(const Places& places, size_t count, bool first, uint64_t base,
                  uint64_t* HWY_RESTRICT numbers, uint32_t* HWY_RESTRICT groups) {
  for (size_t i = 0; i < count; ++i) {
    groups[i] = (first ? 0 : groups[i]) | -uint32_t{places.below[i] != places.above[i]};
    numbers[i] = (first ? 0 : numbers[i] * base) + places.below[i];
  }
}

// The edge that no key passes.
HWY_INLINE uint64_t EmptyEdge(Op op) { return bounds_from_above(op) ? 0 : UINT64_MAX; }

// From a key that equals the value to the nearest one that passes.
HWY_INLINE uint64_t StepOf(Op op) { return op == Op::lt ? UINT64_MAX : op == Op::gt ? 1 : 0; }

void EdgesOfPlaces(const Places& places, Op op, size_t count, uint64_t* HWY_RESTRICT out) {
  const uint64_t* HWY_RESTRICT keys = op == Op::le || op == Op::gt ? places.below : places.above;
  const uint64_t step = StepOf(op), empty = EmptyEdge(op);
  for (size_t i = 0; i < count; ++i) out[i] = keys[i] == kMissingKey ? empty : keys[i] + step;
}

void EdgesOnLine(const int64_t* HWY_RESTRICT values, const uint8_t* HWY_RESTRICT states, size_t count,
                 const KeyLine line, Op op, uint64_t* HWY_RESTRICT out) {
  const uint64_t step = StepOf(op), from_below = bounds_from_above(op) ? 0 : 1;
  // A value between two keys has the lower as its upper edge, and the higher as its lower edge.
  const uint64_t shift = line.shift + (line.inexact ? from_below : step);
  const uint64_t if_before = kLowestKey + from_below, if_after = line.top - 1 + from_below;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t inside = static_cast<uint64_t>(values[i]) * line.factor + shift;
    const uint64_t unless_after = values[i] < line.least ? if_before : inside;
    out[i] = values[i] > line.most ? if_after : unless_after;
  }
  if (!states) return;
  const uint64_t empty = EmptyEdge(op), if_lowest = kLowestKey + step, if_highest = line.top + step;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t state = states[i];
    const uint64_t if_infinite = state == kLowest ? if_lowest : if_highest;
    const uint64_t if_special = state == kMissing ? empty : if_infinite;
    const uint64_t finite = -uint64_t{state == kFinite};
    out[i] = (out[i] & finite) | (if_special & ~finite);
  }
}

void RepeatKey(uint64_t key, size_t count, uint64_t* out) { std::fill_n(out, count, key); }

void TightenEdges(const uint64_t* HWY_RESTRICT others, Op op, size_t count, uint64_t* HWY_RESTRICT edges) {
  if (bounds_from_above(op)) {
    for (size_t i = 0; i < count; ++i) edges[i] = HWY_MIN(edges[i], others[i]);
  } else {
    for (size_t i = 0; i < count; ++i) edges[i] = HWY_MAX(edges[i], others[i]);
  }
}

void FinishRanges(size_t count, const uint64_t* HWY_RESTRICT low, uint64_t* HWY_RESTRICT high,
                  uint32_t* HWY_RESTRICT groups) {
  for (size_t i = 0; i < count; ++i) {
    groups[i] |= -uint32_t{low[i] > high[i]};
    high[i] -= low[i];
  }
}

void ExcludeKeys(const Places& places, size_t count, bool missing_differs, uint64_t* HWY_RESTRICT low,
                 uint64_t* HWY_RESTRICT width, uint32_t* HWY_RESTRICT groups) {
  const uint32_t if_missing = missing_differs ? 0 : UINT32_MAX;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t key = places.below[i], excludes = (key == places.above[i]) & (key != kMissingKey);
    low[i] = (key + 1) & -excludes;
    width[i] = UINT64_MAX - excludes;
    groups[i] |= if_missing & -uint32_t{key == kMissingKey};
  }
}

bool NeverFalls(const int64_t* HWY_RESTRICT values, size_t count) {
  uint64_t falls = 0;
  for (size_t i = 1; i < count; ++i) falls += values[i] < values[i - 1];
  return falls == 0;
}

void MarkGroups(const uint64_t* HWY_RESTRICT keys, size_t count, bool first, bool are_groups,
                bool missing_matches, uint32_t* HWY_RESTRICT groups) {
  const uint32_t if_missing = missing_matches ? 0 : kNoGroup, as_group = are_groups ? UINT32_MAX : 0;
  if (first) std::fill_n(groups, count, 0);
  for (size_t i = 0; i < count; ++i)
    groups[i] |=
        (static_cast<uint32_t>(keys[i]) & as_group) | (if_missing & -uint32_t{keys[i] == kMissingKey});
}

template <class Key>
size_t CountFallsOf(const Key* HWY_RESTRICT keys, size_t begin, size_t end) {
  Key falls = 0;
  for (size_t i = begin + 1; i < end; ++i) falls += keys[i] < keys[i - 1];
  return falls;
}

size_t CountFalls(KeyArray keys, size_t begin, size_t end) {
  return keys.wide ? CountFallsOf(static_cast<const uint64_t*>(keys.data), begin, end)
                   : CountFallsOf(static_cast<const uint32_t*>(keys.data), begin, end);
}

bool StoreKeys(const uint64_t* HWY_RESTRICT keys, size_t count, bool wide, void* HWY_RESTRICT out) {
  if (wide) {
    std::copy_n(keys, count, static_cast<uint64_t*>(out));
  } else {
    for (size_t i = 0; i < count; ++i) static_cast<uint32_t*>(out)[i] = static_cast<uint32_t>(keys[i]);
  }
  uint64_t least = UINT64_MAX;
  for (size_t i = 0; i < count; ++i) least = std::min(least, keys[i]);
  return least == kMissingKey;
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(PlaceOnLine);
HWY_EXPORT(FloatOrdinals);
HWY_EXPORT(PlaceIds);
HWY_EXPORT(AppendDigits);
HWY_EXPORT(EdgesOfPlaces);
HWY_EXPORT(EdgesOnLine);
HWY_EXPORT(RepeatKey);
HWY_EXPORT(TightenEdges);
HWY_EXPORT(FinishRanges);
HWY_EXPORT(ExcludeKeys);
HWY_EXPORT(NeverFalls);
HWY_EXPORT(MarkGroups);
HWY_EXPORT(CountFalls);
HWY_EXPORT(StoreKeys);

void place_on_line(const int64_t* values, const uint8_t* states, size_t count, const KeyLine& line,
                   Places& out) {
  HWY_DYNAMIC_DISPATCH(PlaceOnLine)(values, states, count, line, out);
}

bool float_ordinals(const double* values, size_t count, int64_t* ordinals, uint8_t* states) {
  return HWY_DYNAMIC_DISPATCH(FloatOrdinals)(values, count, ordinals, states);
}

void place_ids(const uint32_t* ids, size_t count, uint64_t if_null, Places& out) {
  HWY_DYNAMIC_DISPATCH(PlaceIds)(ids, count, if_null, out);
}

void append_digits(const Places& places, size_t count, bool first, uint64_t base, uint64_t* numbers,
                   uint32_t* groups) {
  HWY_DYNAMIC_DISPATCH(AppendDigits)(places, count, first, base, numbers, groups);
}

void edges_of_places(const Places& places, Op op, size_t count, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(EdgesOfPlaces)(places, op, count, out);
}

void edges_on_line(const int64_t* values, const uint8_t* states, size_t count, const KeyLine& line, Op op,
                   uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(EdgesOnLine)(values, states, count, line, op, out);
}

void repeat_key(uint64_t key, size_t count, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(RepeatKey)(key, count, out);
}

void tighten_edges(const uint64_t* others, Op op, size_t count, uint64_t* edges) {
  HWY_DYNAMIC_DISPATCH(TightenEdges)(others, op, count, edges);
}

void finish_ranges(size_t count, const uint64_t* low, uint64_t* high, uint32_t* groups) {
  HWY_DYNAMIC_DISPATCH(FinishRanges)(count, low, high, groups);
}

void exclude_keys(const Places& places, size_t count, bool missing_differs, uint64_t* low, uint64_t* width,
                  uint32_t* groups) {
  HWY_DYNAMIC_DISPATCH(ExcludeKeys)(places, count, missing_differs, low, width, groups);
}

bool never_falls(const int64_t* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(NeverFalls)(values, count);
}

void mark_groups(const uint64_t* keys, size_t count, bool first, bool are_groups, bool missing_matches,
                 uint32_t* groups) {
  HWY_DYNAMIC_DISPATCH(MarkGroups)(keys, count, first, are_groups, missing_matches, groups);
}

size_t count_falls(KeyArray keys, size_t begin, size_t end) {
  return HWY_DYNAMIC_DISPATCH(CountFalls)(keys, begin, end);
}

bool store_keys(const uint64_t* keys, size_t count, bool wide, void* out) {
  return HWY_DYNAMIC_DISPATCH(StoreKeys)(keys, count, wide, out);
}

}  // namespace condjoin
#endif
