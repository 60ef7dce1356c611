// The passes over a block that every left row takes, compiled for each instruction set.
#pragma once

#include <span>

#include "aggregate/monoids.hpp"

namespace condjoin {

// Copies runs, with [0, 0) for each that does not begin before it ends.
void copy_runs(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* out_begins,
               uint32_t* out_ends);

// No run begins after it ends.
void run_lengths(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* lengths);

// What a WindowFinder needs to know of a block's runs.
struct RunSurvey {
  uint32_t least_begin, most_begin, least_end, most_end;
  uint64_t matches;
  // The runs that end at most `step` positions from the end of the one before.
  size_t small_steps;
  // The runs that begin or end before the one before.
  size_t falls;
};
// There is at least one run.
RunSurvey survey_runs(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t step);

// A byte for each count: 1 if it is below `least`, and otherwise 0.
void mark_nulls_below(uint32_t least, std::span<const uint32_t> counts, uint8_t* nulls);

// Each sum divided by its count. Where the count is 0, so is the mean.
void float_means(std::span<const uint32_t> counts, const FloatSum::State* sums, double* means);

}  // namespace condjoin
