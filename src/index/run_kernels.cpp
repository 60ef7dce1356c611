#include "index/run_kernels.hpp"

#include "kernels/cache_size.hpp"
#include "kernels/fetch.hpp"
#include "kernels/row_mask.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/run_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// Empty runs come at random, so they are masked and not branched on.
bool PickFromRuns(const Runs& runs, Goal goal, const RowOrder& order, Row* HWY_RESTRICT out) {
  const uint32_t* HWY_RESTRICT begins = runs.begins;
  const uint32_t* HWY_RESTRICT ends = runs.ends;
  const size_t count = runs.count;
  const uint32_t* HWY_RESTRICT picked = goal == Goal::last ? ends : begins;
  const uint32_t back = goal == Goal::last;
  uint32_t several = 0;
  for (size_t i = 0; i < count; ++i) {
    several |= begins[i] + 1 < ends[i];
    out[i] = (picked[i] - back) | -uint32_t{begins[i] >= ends[i]};
  }
  if (goal == Goal::all && several != 0) return false;
  if (order.unmoved || order.size == 0) return true;
  fetch_padded(order.rows.data(), order.size, {out, count}, kNoRow, out);
  return true;
}

void AcceptRuns(const Runs& runs, Goal goal, Pieces& out) {
  alignas(64) uint32_t has_match[kBlockRows], listed[kBlockRows + kListSlack];
  for (size_t i = 0, count = runs.count; i < count; ++i) has_match[i] = runs.begins[i] < runs.ends[i];
  const size_t count = ListOver(has_match, runs.count, 0, listed), first_row = out.first_row();
  Piece* next = out.open(first_row, count);
  for (const uint32_t i : std::span(listed, count))
    *next++ = wanted_of_run(first_row + i, runs.begins[i], runs.ends[i], goal);
  out.commit(next);
}

void StepBack(const uint64_t* keys, size_t count, uint64_t turn, uint64_t* out) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) out[i] = (keys[i] ^ turn) - 1;
}

void BlocksOf(const uint32_t* HWY_RESTRICT positions, size_t count, int bits, uint32_t* HWY_RESTRICT blocks) {
  for (size_t i = 0; i < count; ++i) blocks[i] = positions[i] >> bits;
}

void StartAtBlocks(const uint32_t* HWY_RESTRICT blocks, size_t count, int bits,
                   uint32_t* HWY_RESTRICT begins) {
  for (size_t i = 0; i < count; ++i) begins[i] = HWY_MAX(begins[i], blocks[i] << bits);
}

void LastKeysOfBoxes(const uint64_t* HWY_RESTRICT low, const uint64_t* HWY_RESTRICT width, size_t count,
                     uint64_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < count; ++i) out[i] = low[i] + width[i];
}

void RangesOfGroups(const uint32_t* HWY_RESTRICT groups, size_t count, std::span<const uint32_t> starts,
                    uint32_t* HWY_RESTRICT begins, uint32_t* HWY_RESTRICT ends) {
  if (starts.size() == 2) {
    // The group is 0 or kNoGroup, which is all ones.
    const uint32_t begin = starts[0], end = starts[1];
    for (size_t i = 0; i < count; ++i) begins[i] = begin & ~groups[i];
    for (size_t i = 0; i < count; ++i) ends[i] = end & ~groups[i];
    return;
  }
  // kNoGroup becomes the empty range from slot 0 to slot 0.
  for (size_t i = 0; i < count; ++i) {
    ends[i] = groups[i] + 1;
    begins[i] = ends[i] - (ends[i] != 0);
  }
  fetch(starts.data(), starts.size(), {begins, count}, begins);
  fetch(starts.data(), kInCache, {ends, count}, ends);
}

void RangesOfOwnGroups(const uint32_t* HWY_RESTRICT groups, size_t count, uint32_t shift, uint32_t rows,
                       uint32_t* HWY_RESTRICT begins, uint32_t* HWY_RESTRICT ends) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = groups[i] - shift, exists = row < rows;
    begins[i] = row & -exists;
    ends[i] = begins[i] + exists;
  }
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(PickFromRuns);
HWY_EXPORT(AcceptRuns);
HWY_EXPORT(StepBack);
HWY_EXPORT(BlocksOf);
HWY_EXPORT(StartAtBlocks);
HWY_EXPORT(LastKeysOfBoxes);
HWY_EXPORT(RangesOfGroups);
HWY_EXPORT(RangesOfOwnGroups);

bool pick_from_runs(const Runs& runs, Goal goal, const RowOrder& order, Row* out) {
  return HWY_DYNAMIC_DISPATCH(PickFromRuns)(runs, goal, order, out);
}

void accept_runs(const Runs& runs, Goal goal, Pieces& out) {
  HWY_DYNAMIC_DISPATCH(AcceptRuns)(runs, goal, out);
}

void step_back(std::span<uint64_t> keys, uint64_t turn) {
  HWY_DYNAMIC_DISPATCH(StepBack)(keys.data(), keys.size(), turn, keys.data());
}

void blocks_of(std::span<const uint32_t> positions, int bits, uint32_t* blocks) {
  HWY_DYNAMIC_DISPATCH(BlocksOf)(positions.data(), positions.size(), bits, blocks);
}

void start_at_blocks(std::span<const uint32_t> blocks, int bits, uint32_t* begins) {
  HWY_DYNAMIC_DISPATCH(StartAtBlocks)(blocks.data(), blocks.size(), bits, begins);
}

void keys_before_boxes(const Boxes& boxes, size_t dimension, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(StepBack)(boxes.low(dimension), boxes.count, 0, out);
}

void last_keys_of_boxes(const Boxes& boxes, size_t dimension, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(LastKeysOfBoxes)(boxes.low(dimension), boxes.width(dimension), boxes.count, out);
}

void group_ranges(std::span<const uint32_t> groups, std::span<const uint32_t> group_starts, uint32_t* begins,
                  uint32_t* ends) {
  HWY_DYNAMIC_DISPATCH(RangesOfGroups)(groups.data(), groups.size(), group_starts, begins, ends);
}

void group_ranges(std::span<const uint32_t> groups, const RightKeys& right, uint32_t* begins,
                  uint32_t* ends) {
  if (!right.own_group_shift) return group_ranges(groups, right.group_starts(), begins, ends);
  HWY_DYNAMIC_DISPATCH(RangesOfOwnGroups)
  (groups.data(), groups.size(), *right.own_group_shift, right.rows, begins, ends);
}

}  // namespace condjoin
#endif
