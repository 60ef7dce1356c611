#include "aggregate/fold_inputs.hpp"

#include <atomic>

#include "keys/ranking.hpp"
#include "keys/typing.hpp"

namespace condjoin {
namespace {

// Calls use(first row, ticks, block) for each block, in parallel.
template <class Use>
void for_each_exact(const Column& column, const Use& use) {
  const Values values = bind_column(column, false);
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    ExactBlock block;
    values.read_exact(begin, count, block);
    block.visit([&](const auto* ticks) { use(begin, std::span(ticks, count), block); });
  });
}

// The column's own values, if they are one aligned array of T with no null.
template <class T>
const T* array_of(const Column& column) {
  const Type& type = column.type();
  const bool is_float = type.kind == Kind::floating;
  const bool holds_t = !type.labels && type.layout == Layout::fixed && type.width == sizeof(T) &&
                       type.kind != Kind::unsigned_integer && is_float == std::is_floating_point_v<T>;
  if (!holds_t || column.may_have_nulls() || column.chunks().size() != 1 || column.size() == 0)
    return nullptr;
  const Chunk& chunk = column.chunks()[0];
  if (reinterpret_cast<uintptr_t>(chunk.buffers[1]) % alignof(T) != 0) return nullptr;
  return static_cast<const T*>(chunk.buffers[1]) + chunk.offset;
}

bool has_nan(std::span<const double> values) {
  std::atomic<bool> found = false;
  parallel_ranges(values.size(), kLightGrain, [&](size_t begin, size_t end) {
    double nans = 0;
#pragma omp simd reduction(+ : nans)
    for (size_t i = begin; i < end; ++i) nans += std::isnan(values[i]) ? 1.0 : 0.0;
    if (nans > 0) found = true;
  });
  return found;
}

}  // namespace

Presence::Presence(const Column& column) {
  if (!may_have_missing(column)) return;
  if (const double* floats = array_of<double>(column); floats && !has_nan({floats, column.size()})) return;
  const Buffer<uint8_t> missing = missing_flags(column);
  if (!std::memchr(missing.data(), 1, missing.size())) return;
  Buffer<uint32_t> ones(missing.size());
  std::ranges::transform(missing, ones.data(), [](uint8_t flag) { return 1 - flag; });
  adopt(std::move(ones));
}

const double* read_floats(const Column& column, bool has_missing, double if_missing, Buffer<double>& copy) {
  if (const double* floats = array_of<double>(column); floats && !has_missing) return floats;
  const Values values = bind_column(column, true);
  copy = Buffer<double>(column.size());
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    values.read_real(begin, count, &copy[begin]);
    for (double& value : std::span(&copy[begin], count)) value = std::isnan(value) ? if_missing : value;
  });
  return copy.data();
}

ExactFactors::ExactFactors(const Column& column) {
  adopt(Buffer<Int128>(column.size()));
  for_each_exact(column, [&](size_t begin, auto ticks, const ExactBlock& block) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      const bool huge = ticks[i] > ExactProduct::kTooLarge || ticks[i] < -ExactProduct::kTooLarge;
      own[begin + i] = block.state(i) != kFinite ? 1 : huge ? ExactProduct::kTooLarge : wrap(ticks[i]);
    }
  });
}

size_t Limbs::most_for(const Type& type) {
  return std::max<size_t>(1, ceil_div(8 * type.values().width, kBits));
}

Limbs::Limbs(const Column& column) : source(column) {
  FoldInput<ExactSum>& lowest = limbs.emplace_back();
  lowest.values = array_of<int64_t>(column);
  if (lowest.values) return;
  lowest.adopt(Buffer<int64_t>(column.size()));
  std::atomic<bool> one_is_enough = true;
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    if constexpr (std::is_same_v<Int, int64_t>) {
      std::ranges::copy(ticks, &lowest.own[begin]);
    } else {
      one_is_enough = false;
    }
  });
  if (one_is_enough) return;
  while (limbs.size() < most_for(column.type())) limbs.emplace_back().adopt(Buffer<int64_t>(column.size()));
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      Int rest = ticks[i];
      for (FoldInput<ExactSum>& limb : limbs) {
        limb.own[begin + i] = static_cast<int64_t>(rest % (int64_t{1} << kBits));
        rest /= int64_t{1} << kBits;
      }
    }
  });
}

}  // namespace condjoin
