#include "kernels/fetch.hpp"

#include <cstring>

#include "base/block.hpp"
#include "kernels/cache_size.hpp"
#include "kernels/present_rows.hpp"

namespace condjoin {
namespace {

constexpr size_t kPrefetchAhead = 96;

// The processor follows positions that ascend slowly better by itself.
bool seem_to_ascend_slowly(std::span<const uint32_t> positions) {
  const uint32_t advance = positions.back() - positions.front();
  return advance <= 2 * positions.size() && positions[positions.size() / 2] - positions.front() <= advance;
}

template <size_t kWidth>
void fetch_as(Fetched from, std::span<const uint32_t> positions, char* out) {
  const auto address = [values = static_cast<const char*>(from.values), positions](size_t i) {
    size_t position = positions[i];
    asm("" : "+r"(position));  // or the compiler moves each value through a vector lane, which is slower
    return values + position * kWidth;
  };
  const size_t count = positions.size();
  size_t i = 0;
  if (from.size * kWidth > kLeastPrefetchedBytes && count > kPrefetchAhead &&
      !seem_to_ascend_slowly(positions)) {
    for (size_t soon = 0; soon < kPrefetchAhead; ++soon) __builtin_prefetch(address(soon));
    const size_t prefetching = count - kPrefetchAhead;
#pragma GCC unroll 4
    for (; i < prefetching; ++i) {
      __builtin_prefetch(address(i + kPrefetchAhead));
      std::memcpy(out + i * kWidth, address(i), kWidth);
    }
  }
#pragma GCC unroll 8
  for (; i < count; ++i) std::memcpy(out + i * kWidth, address(i), kWidth);
}

template <size_t kWidth>
void fetch_padded_as(Fetched from, std::span<const Row> rows, const void* padding, char* out) {
  if (from.size == 0) from = {padding, 1, kWidth};
  for_each_block(0, rows.size(), [&](size_t begin, size_t count) {
    const std::span<const Row> some = rows.subspan(begin, count);
    char* to = out + begin * kWidth;
    if (count_present(some) == count) return fetch_as<kWidth>(from, some, to);
    alignas(64) Row positions[kBlockRows], padded[kBlockRows + kListSlack];
    const size_t padded_count = find_padding(some, positions, padded);
    fetch_as<kWidth>(from, {positions, count}, to);
#pragma GCC unroll 4
    for (size_t i = 0; i < padded_count; ++i) std::memcpy(to + padded[i] * kWidth, padding, kWidth);
  });
}

}  // namespace

void fetch_bytes(Fetched from, std::span<const uint32_t> positions, void* out) {
  static constexpr std::array kByWidth{fetch_as<1>, fetch_as<2>, fetch_as<4>, fetch_as<8>, fetch_as<16>};
  kByWidth[std::countr_zero(from.width)](from, positions, static_cast<char*>(out));
}

void fetch_padded_bytes(Fetched from, std::span<const uint32_t> rows, const void* padding, void* out) {
  static constexpr std::array kByWidth{fetch_padded_as<1>, fetch_padded_as<2>, fetch_padded_as<4>,
                                       fetch_padded_as<8>, fetch_padded_as<16>};
  kByWidth[std::countr_zero(from.width)](from, rows, padding, static_cast<char*>(out));
}

}  // namespace condjoin
