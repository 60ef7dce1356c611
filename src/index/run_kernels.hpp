// Vector loops over the runs of a block of left rows, compiled for each instruction set.
#pragma once

#include "index/right_index.hpp"

namespace condjoin {

// One right row for each left row, or kNoRow: the first or last of its run. With Goal::all, returns false if
// some run has several.
bool pick_from_runs(const Runs& runs, Goal goal, const RowOrder& order, Row* out);

// The runs as pieces or, unless the goal is all matches, the first or last position of each.
void accept_runs(const Runs& runs, Goal goal, Pieces& out);

// Replaces each key by the one before key xor `turn`.
void step_back(std::span<uint64_t> keys, uint64_t turn = 0);

// For blocks of 2^bits positions: the block of each position, and how a begin moves up to a block's start.
void blocks_of(std::span<const uint32_t> positions, int bits, uint32_t* blocks);
void start_at_blocks(std::span<const uint32_t> blocks, int bits, uint32_t* begins);

// The last key before each box in one dimension, or the last inside it.
void keys_before_boxes(const Boxes& boxes, size_t dimension, uint64_t* out);
void last_keys_of_boxes(const Boxes& boxes, size_t dimension, uint64_t* out);

}  // namespace condjoin
