// The passes over a block that every row takes, compiled for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "expr/condition.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/axis.hpp"

namespace condjoin {

// A value x in [least, most] has the key x * factor + shift, modulo 2^64; the rest lie before or after all
// keys.
struct KeyLine {
  int64_t least, most;
  uint64_t factor, shift;
  bool inexact;  // every value lies just above that key
  uint64_t top;
};

// `states` may be null. Otherwise it has the State of each value.
void place_on_line(const int64_t* values, const uint8_t* states, size_t count, const KeyLine& line,
                   Places& out);

// ordinal_of each value. Returns whether any is NaN, and only then sets the states, to kMissing for those.
bool float_ordinals(const double* values, size_t count, int64_t* ordinals, uint8_t* states);

// The places of ids from a hash table, which have no order. A null gets `if_null`.
void place_ids(const uint32_t* ids, size_t count, uint64_t if_null, Places& out);

// Appends each value's key to its number as a digit in `base`. A value without a key sets its row's group to
// all ones. If `first`, numbers and groups start from 0.
void append_digits(const Places& places, size_t count, bool first, uint64_t base, uint64_t* numbers,
                   uint32_t* groups);

// Sets the group of each row whose key is missing to all ones, unless `missing_matches`. If `are_groups`, the
// keys are the other rows' groups. If `first`, groups start from 0.
void mark_groups(const uint64_t* keys, size_t count, bool first, bool are_groups, bool missing_matches,
                 uint32_t* groups);

inline bool bounds_from_above(Op op) { return op == Op::lt || op == Op::le; }

// Locator::find_edges, from places, or straight from values on a line.
void edges_of_places(const Places& places, Op op, size_t count, uint64_t* out);
void edges_on_line(const int64_t* values, const uint8_t* states, size_t count, const KeyLine& line, Op op,
                   uint64_t* out);

void repeat_key(uint64_t key, size_t count, uint64_t* out);
// Keeps the tighter of each pair of edges in `edges`.
void tighten_edges(const uint64_t* others, Op op, size_t count, uint64_t* edges);

// Turns each `high` into the width high - low. An empty range sets the row's group to all ones.
void finish_ranges(size_t count, const uint64_t* low, uint64_t* high, uint32_t* groups);

// The ranges that go round all keys but each value's own. Unless `missing_differs`, a missing value sets its
// group to all ones.
void exclude_keys(const Places& places, size_t count, bool missing_differs, uint64_t* low, uint64_t* width,
                  uint32_t* groups);

bool never_falls(const int64_t* values, size_t count);

// How many keys in (begin, end) are lower than the one before.
size_t count_falls(KeyArray keys, size_t begin, size_t end);

// Stores the keys in 32 or 64 bits, and says whether any is missing.
bool store_keys(const uint64_t* keys, size_t count, bool wide, void* out);

}  // namespace condjoin
