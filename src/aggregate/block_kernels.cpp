#include "aggregate/block_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/block_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

void CopyRuns(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* out_begins,
              uint32_t* out_ends) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const uint32_t begin = begins[i], end = ends[i];
    out_begins[i] = begin < end ? begin : 0;
    out_ends[i] = begin < end ? end : 0;
  }
}

void RunLengths(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* lengths) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) lengths[i] = ends[i] - begins[i];
}

RunSurvey SurveyRuns(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t step) {
  uint32_t least_begin = UINT32_MAX, most_begin = 0, least_end = UINT32_MAX, most_end = 0, small_steps = 0;
  uint64_t matches = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t begin = begins[i], end = ends[i];
    least_begin = std::min(least_begin, begin);
    most_begin = std::max(most_begin, begin);
    least_end = std::min(least_end, end);
    most_end = std::max(most_end, end);
    matches += end - begin;
  }
  // The difference wraps around, so one comparison covers both directions.
  for (size_t i = 1; i < count; ++i) small_steps += ends[i] - ends[i - 1] + step <= 2 * step ? 1 : 0;
  uint32_t falls = 0;
  for (size_t i = 1; i < count; ++i) falls += (begins[i] < begins[i - 1]) | (ends[i] < ends[i - 1]);
  return {least_begin, most_begin, least_end, most_end, matches, small_steps, falls};
}

void MarkNullsBelow(uint32_t least, std::span<const uint32_t> counts, uint8_t* nulls) {
  const uint32_t* each = counts.data();
#pragma omp simd
  for (size_t i = 0; i < counts.size(); ++i) nulls[i] = each[i] < least ? 1 : 0;
}

void FloatMeans(std::span<const uint32_t> counts, const FloatSum::State* sums, double* means) {
  const uint32_t* each = counts.data();
#pragma omp simd
  for (size_t i = 0; i < counts.size(); ++i)
    means[i] = FloatSum::result(sums[i]) / (each[i] > 0 ? each[i] : 1);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(CopyRuns);
HWY_EXPORT(RunLengths);
HWY_EXPORT(SurveyRuns);
HWY_EXPORT(MarkNullsBelow);
HWY_EXPORT(FloatMeans);

void copy_runs(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* out_begins,
               uint32_t* out_ends) {
  HWY_DYNAMIC_DISPATCH(CopyRuns)(count, begins, ends, out_begins, out_ends);
}

void run_lengths(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t* lengths) {
  HWY_DYNAMIC_DISPATCH(RunLengths)(count, begins, ends, lengths);
}

RunSurvey survey_runs(size_t count, const uint32_t* begins, const uint32_t* ends, uint32_t step) {
  return HWY_DYNAMIC_DISPATCH(SurveyRuns)(count, begins, ends, step);
}

void mark_nulls_below(uint32_t least, std::span<const uint32_t> counts, uint8_t* nulls) {
  HWY_DYNAMIC_DISPATCH(MarkNullsBelow)(least, counts, nulls);
}

void float_means(std::span<const uint32_t> counts, const FloatSum::State* sums, double* means) {
  HWY_DYNAMIC_DISPATCH(FloatMeans)(counts, sums, means);
}

}  // namespace condjoin
#endif
